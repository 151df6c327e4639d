// Package filelock lets the processes of one user take turns at a cache.
package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
)

const retryEvery = 10 * time.Millisecond

// Wait makes a private lock file, and its folder, and waits until no other process holds it. Closing the file releases it.
// On a filesystem without locks, as some network ones are, it does not wait, and exclusive is false.
func Wait(ctx context.Context, path string) (file *os.File, exclusive bool, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, false, err
	}
	if file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err != nil {
		return nil, false, err
	}
	for {
		if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); !errors.Is(err, syscall.EWOULDBLOCK) {
			return file, err == nil, nil
		}
		if err := clock.Sleep(ctx, retryEvery); err != nil {
			_ = file.Close() // nothing was written
			return nil, false, err
		}
	}
}
