package hostfs

import (
	"time"

	"golang.org/x/sys/unix"
)

// Times returns when a file was last read, written, and changed in any way.
func Times(path string, follow bool) (accessed, modified, changed time.Time, err error) {
	var stat unix.Stat_t
	if follow {
		err = unix.Stat(path, &stat)
	} else {
		err = unix.Lstat(path, &stat)
	}
	return time.Unix(stat.Atim.Unix()), time.Unix(stat.Mtim.Unix()), time.Unix(stat.Ctim.Unix()), err
}
