package hostfs

import (
	"io/fs"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/base/arg"
)

// Times returns when a file was last read, written, and changed in any way.
func Times(path string, follow bool) (accessed, modified, changed time.Time, err error) {
	var stat unix.Stat_t
	if follow {
		err = unix.Stat(path, &stat)
	} else {
		err = unix.Lstat(path, &stat)
	}
	if err != nil {
		err = &fs.PathError{Op: "stat", Path: path, Err: err}
	}
	return time.Unix(stat.Atim.Unix()), time.Unix(stat.Mtim.Unix()), time.Unix(stat.Ctim.Unix()), err
}

// Touch creates a file if there is none, and sets its times, in seconds since 1970; unset means now.
func Touch(path string, accessed, modified arg.Opt[float64]) error {
	if _, err := os.Stat(path); err != nil {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	at := func(seconds arg.Opt[float64]) time.Time {
		if !seconds.Set {
			return time.Now()
		}
		return time.UnixMicro(int64(seconds.Value * 1e6))
	}
	return os.Chtimes(path, at(accessed), at(modified))
}
