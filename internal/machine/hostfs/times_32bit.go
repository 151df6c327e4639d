//go:build linux && (arm || 386)

package hostfs

import (
	"errors"
	"io/fs"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The usual system calls of a 32-bit machine end in 2038, and wrap round in silence.

func readTimes(path string, follow bool) (accessed, modified, changed time.Time, err error) {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if follow {
		flags = 0
	}
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, flags, unix.STATX_BASIC_STATS, &stat) != nil {
		return statTimes(path, follow)
	}
	at := func(t unix.StatxTimestamp) time.Time { return time.Unix(t.Sec, int64(t.Nsec)) }
	return at(stat.Atime), at(stat.Mtime), at(stat.Ctime), nil
}

func setTimes(path string, accessed, modified time.Time) error {
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return err
	}
	times := [4]int64{accessed.Unix(), int64(accessed.Nanosecond()), modified.Unix(), int64(modified.Nanosecond())}
	here := unix.AT_FDCWD
	_, _, errno := unix.Syscall6(unix.SYS_UTIMENSAT_TIME64, uintptr(here), uintptr(unsafe.Pointer(name)), uintptr(unsafe.Pointer(&times)), 0, 0, 0)
	switch {
	case errno == 0:
		return nil
	case errors.Is(errno, unix.ENOSYS): // before Linux 5.1
		return utimes(path, accessed, modified)
	}
	return &fs.PathError{Op: "set the times of", Path: path, Err: errno}
}
