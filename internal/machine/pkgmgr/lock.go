package pkgmgr

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const lockTries = 900

// lockedMessages is what apt, dpkg, zypper, and apk or pacman print while another process holds their lock. dnf waits by itself.
var lockedMessages = []string{"could not get lock", "locked by another process", "system management is locked", "unable to lock database"}

func locked(stderr string) bool {
	stderr = strings.ToLower(stderr)
	// apk and pacman use the same words when they lack the right to lock.
	denied := strings.Contains(stderr, "permission denied") || strings.Contains(stderr, "read-only")
	return !denied && slices.ContainsFunc(lockedMessages, func(message string) bool { return strings.Contains(stderr, message) })
}

type insistKey struct{}

// Insist returns a context for work that must be done even if the run is stopping, such as putting a hold back.
func Insist(ctx context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(ctx), insistKey{}, true)
}

// awaitLock waits after a try that found the lock taken. An error says why there is to be no further try.
func (s system) awaitLock(ctx context.Context, c *call, try int) error {
	if c.lockFile != "" && s.abandoned(c.lockFile) {
		return fmt.Errorf("no process holds %s, so a crash must have left it: remove it", c.lockFile)
	}
	switch try {
	case 1:
		s.Log.Warn("waiting for another process to release the lock of " + c.argv[0])
	case lockTries:
		return fmt.Errorf("the lock was still taken after %v", lockTries*s.pause)
	}
	var stopping <-chan struct{}
	if s.Stopping != nil && ctx.Value(insistKey{}) == nil {
		stopping = s.Stopping(ctx)
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-stopping:
		return errors.New("the run was stopped during the wait for the lock")
	case <-time.After(s.pause):
		return nil
	}
}

// abandoned reports whether a lock file exists that no process has open.
func (s system) abandoned(path string) bool {
	lock, err := os.Stat(s.Root + path)
	if err != nil {
		return false
	}
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, descriptor := range descriptors {
		// The name is checked first, since following a link may hang on a dead mount.
		if target, _ := os.Readlink(descriptor); filepath.Base(target) != filepath.Base(path) {
			continue
		}
		if open, err := os.Stat(descriptor); err == nil && os.SameFile(lock, open) {
			return false
		}
	}
	// Its holder may have ended during the search.
	still, err := os.Stat(s.Root + path)
	return err == nil && len(descriptors) > 0 && os.SameFile(lock, still) && lock.ModTime().Equal(still.ModTime())
}
