package record

import (
	"fmt"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Stamp is enough of a path's status to tell that it has been changed: "absent", or its kind, mode, owner and change time.
// A folder has no time, since that moves with every file in it.
type Stamp string

const (
	absent     Stamp = "absent"
	unreadable Stamp = "unreadable"
)

// status adds what is never stored. It tells apart two states of a file within one tick of the clock.
type status struct {
	stamp   Stamp
	changed time.Time
	inode   uint64
	size    int64
}

func statusOf(path string) status {
	var stat unix.Stat_t
	if err := unix.Lstat(path, &stat); hostfs.IsAbsent(err) {
		return status{stamp: absent}
	} else if err != nil {
		return status{stamp: unreadable}
	}
	s := status{changed: time.Unix(stat.Ctim.Unix()), inode: stat.Ino, size: stat.Size}
	access := fmt.Sprintf("%04o %d:%d", stat.Mode&0o7777, stat.Uid, stat.Gid)
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFDIR:
		s.stamp = Stamp("folder " + access)
	case unix.S_IFLNK:
		s.stamp = Stamp(fmt.Sprint("link ", access, " ", s.changed.UnixNano()))
	default:
		s.stamp = Stamp(fmt.Sprint("file ", access, " ", s.changed.UnixNano()))
	}
	return s
}
