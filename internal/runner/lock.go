package runner

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
)

// A lock file holds three lines: who runs, where, and this word once that run has been told to end.
const endingMark = "ending"

// runLock keeps one user's state runs on a host apart. The kernel frees it when its holder dies.
type runLock struct {
	file     *os.File
	stopMark func() bool
}

// acquireLock takes the lock for a run that lasts until stopping ends. Without
// queue it still waits for a run that is ending, and for one of the same
// controller process, which reaches this host under several names.
func acquireLock(stopping context.Context, paths []string, holder string, queue bool, log *slog.Logger) (*runLock, error) {
	// A new holder needs a moment to write its name, and an old one to hear that its controller is dead.
	const benefitOfDoubt = 300 * time.Millisecond
	began, told := time.Now(), false
	doubtEnds := began.Add(benefitOfDoubt)
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		file, other, err := tryLock(paths)
		if err != nil {
			return nil, fmt.Errorf("cannot take the host's run lock: %w", err)
		}
		if file != nil {
			return hold(stopping, file, holder), nil
		}
		who, rest, _ := strings.Cut(other, "\n")
		where, mark, _ := strings.Cut(rest, "\n")
		description := "an unknown run"
		if who != "" {
			description = who + " (" + where + ")"
		}
		switch {
		case queue || who == holder || mark == endingMark:
			if !told && time.Since(began) > time.Second {
				told = true
				log.Warn("waiting for the run lock, held by " + description)
			}
			doubtEnds = time.Now().Add(benefitOfDoubt)
		case time.Now().After(doubtEnds):
			return nil, fmt.Errorf("states are already running on this host: the run lock is held by %s; pass queue=True to wait for it", description)
		}
		if clock.Sleep(stopping, pause) != nil {
			return nil, fmt.Errorf("stopped while waiting for the run lock, held by %s", description)
		}
	}
}

func hold(stopping context.Context, file *os.File, holder string) *runLock {
	// The text only informs: a full disk must not stop the run that may clear it.
	text := fmt.Sprintf("%s\nprocess %d on this host, since %s\n", holder, os.Getpid(), time.Now().Format(time.RFC3339))
	written, _ := file.WriteAt([]byte(text), 0)
	_ = file.Truncate(int64(written)) // not first, since ext4 sends a file that was cut to nothing to the disk when it is closed
	return &runLock{file, context.AfterFunc(stopping, func() { _, _ = file.WriteAt([]byte(endingMark), int64(len(text))) })}
}

func (l *runLock) release() {
	l.stopMark()
	defer l.file.Close()
	defer os.Remove(l.file.Name())
}

// tryLock returns the locked file, or else what its holder wrote.
func tryLock(paths []string) (*os.File, string, error) {
	for {
		file, err := openLockFile(paths)
		if err != nil {
			return nil, "", err
		}
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil && stillThere(file) {
			return file, "", nil
		}
		text, _ := io.ReadAll(io.LimitReader(file, 1024))
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, string(text), nil
		}
		if err != nil {
			return nil, "", fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
}

// stillThere is false for a file that its last holder removed after we had opened it.
func stillThere(file *os.File) bool {
	opened, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Lstat(file.Name())
	return err == nil && os.SameFile(opened, named)
}

// openLockFile passes over a place where another user has planted something.
func openLockFile(paths []string) (*os.File, error) {
	var errs []error
	for _, path := range paths {
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0o600)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		if isOwnLockFile(file) {
			return file, nil
		}
		_ = file.Close()
		errs = append(errs, fmt.Errorf("%s was put there by another user", path))
	}
	return nil, errors.Join(errs...)
}

func isOwnLockFile(file *os.File) bool {
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	stat := info.Sys().(*syscall.Stat_t)
	return int(stat.Uid) == os.Geteuid() && stat.Nlink <= 1
}

// lockPaths returns the places for the lock, the best first.
func lockPaths(dir, scope string) []string {
	name := fmt.Sprintf(".xssh-%d.lock", os.Geteuid())
	if scope != "" {
		name = fmt.Sprintf(".xssh-%d-%08x.lock", os.Geteuid(), crc32.ChecksumIEEE([]byte(scope)))
	}
	paths := lockDirs(dir)
	for i := range paths {
		paths[i] = filepath.Join(paths[i], name)
	}
	return paths
}

func lockDirs(chosen string) []string {
	if chosen == "" {
		chosen = os.Getenv("XSSH_LOCK_DIR")
	}
	if chosen != "" {
		return []string{chosen}
	}
	dirs := []string{"/run", "/var/run", "/tmp", "/var/tmp"}
	if home, err := os.UserHomeDir(); err == nil {
		dirs = append(dirs, home)
	}
	return dirs
}

// peekAtLock creates nothing. A run that starts meanwhile tries again, as it does for any holder.
func peekAtLock(path string) (text string, held bool) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	if !isOwnLockFile(file) || !errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return "", false
	}
	content, _ := io.ReadAll(io.LimitReader(file, 1024))
	return string(content), true
}
