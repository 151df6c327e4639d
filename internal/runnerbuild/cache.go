package runnerbuild

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/filelock"
)

const unusedLife = 30 * 24 * time.Hour

// Cached returns the file of that name from the first folder that has it. Otherwise it
// calls create, in one process at a time, and keeps the result in the first folder that it can write to.
func Cached(ctx context.Context, dirs []string, name string, create func() ([]byte, error)) ([]byte, error) {
	for _, dir := range dirs {
		if content, err := read(filepath.Join(dir, name)); err == nil {
			return content, nil
		}
	}
	for _, dir := range dirs {
		path := filepath.Join(dir, name)
		// Each file has its own lock, so one slow build holds up no other. Without locks, two processes merely do the same work.
		lock, _, err := filelock.Wait(ctx, path+".lock")
		if ctx.Err() != nil && err != nil {
			return nil, err
		}
		if err != nil {
			continue
		}
		defer lock.Close()
		if content, err := read(path); err == nil {
			return content, nil // another process has just made it
		}
		content, err := create()
		if err == nil {
			pruneUnused(dir)
			// A cache that cannot be written costs only time.
			_ = atomicfile.Write(path, bytes.NewReader(content), atomicfile.Private())
		}
		return content, err
	}
	return create()
}

// read takes only a file of the user's own or root's, since it will run as root on every host.
func read(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if owner := int(info.Sys().(*syscall.Stat_t).Uid); owner != 0 && owner != os.Geteuid() || info.Mode()&0o022 != 0 {
		return nil, errors.New("another user could have written " + path)
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(file)
	_ = os.Chtimes(path, time.Time{}, time.Now()) // in use
	return content.Bytes(), err
}

func pruneUnused(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLife {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
