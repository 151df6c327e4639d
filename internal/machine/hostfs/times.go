package hostfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/alter"
)

// Times returns when a file was last read, written, and changed in any way.
func Times(path string, follow bool) (accessed, modified, changed time.Time, err error) {
	return readTimes(path, follow)
}

func statTimes(path string, follow bool) (accessed, modified, changed time.Time, err error) {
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

// utimes is os.Chtimes, but refuses a time that does not fit where that wraps it round.
func utimes(path string, accessed, modified time.Time) error {
	first, firstErr := unix.TimeToTimespec(accessed)
	second, secondErr := unix.TimeToTimespec(modified)
	err := errors.Join(firstErr, secondErr)
	if err == nil {
		err = unix.UtimesNano(path, []unix.Timespec{first, second})
	}
	if err != nil {
		return &fs.PathError{Op: "set the times of", Path: path, Err: err}
	}
	return nil
}

// Touch creates a file if there is none, and sets its times, in seconds since 1970; unset means now.
func Touch(ctx context.Context, path string, accessed, modified arg.Opt[float64]) error {
	if err := BeforeFollowing(ctx, alter.Attributes, path); err != nil {
		return err
	}
	if _, err := os.Stat(path); err != nil {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
		if err != nil {
			return err
		}
		if err := file.Close(); err != nil {
			return err
		}
	}
	at := func(given arg.Opt[float64]) time.Time {
		if !given.Set {
			return time.Now()
		}
		seconds, fraction := math.Modf(given.Value)
		return time.Unix(int64(seconds), int64(math.Round(fraction*1e6))*1e3)
	}
	if err := setTimes(path, at(accessed), at(modified)); err != nil {
		return err
	}
	// The kernel clamps a time that the filesystem cannot store, and says nothing. FAT keeps only the day of an access.
	haveAccessed, haveModified, _, err := Times(path, true)
	switch {
	case err != nil:
		return err
	case modified.Set && haveModified.Sub(at(modified)).Abs() > 2*time.Second:
		return fmt.Errorf("the filesystem stored the mtime of %s as %d, not %.0f", path, haveModified.Unix(), modified.Value)
	case accessed.Set && haveAccessed.Sub(at(accessed)).Abs() > 24*time.Hour && time.Since(haveAccessed).Abs() > time.Minute:
		return fmt.Errorf("the filesystem stored the atime of %s as %d, not %.0f", path, haveAccessed.Unix(), accessed.Value)
	}
	return nil
}
