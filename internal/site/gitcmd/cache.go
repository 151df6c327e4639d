package gitcmd

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/internal/machine/hostfs"
)

// Cache is a private folder of folders that never change once they have their name. Any number of processes may share it.
type Cache struct{ Dir string }

// A folder goes when no run has used it for this long.
const unusedLife = 7 * 24 * time.Hour

// Commit returns a folder with what [Repo.Export] writes for the full id of a commit.
func (c Cache) Commit(ctx context.Context, repo Repo, id string) (string, error) {
	return c.Folder(id, func(dir string) error { return repo.Export(ctx, id, dir) })
}

// Lookup returns the folder of a name, and whether it is there.
func (c Cache) Lookup(name string) (string, bool) {
	dir := filepath.Join(c.Dir, name)
	info, err := os.Stat(dir)
	if err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = os.Chtimes(dir, time.Time{}, time.Now()) // at worst it is made again
	}
	return dir, err == nil
}

// Folder returns the folder of a name. If there is none, fill writes into an empty one, which gets the name once it is whole and on the disk.
func (c Cache) Folder(name string, fill func(dir string) error) (string, error) {
	dir, ok := c.Lookup(name)
	if ok {
		return dir, nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return "", err
	}
	c.prune()
	draft, err := os.MkdirTemp(c.Dir, ".draft-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(draft)
	if err := fill(draft); err != nil {
		return "", err
	}
	if err := syncAll(draft); err != nil {
		return "", err
	}
	if err := os.Rename(draft, dir); err != nil && !hostfs.IsDir(dir) { // another run may have been sooner
		return "", err
	}
	return dir, nil
}

// syncAll keeps a power cut from leaving empty files under a good name. Side by side, the files share the disk's flushes.
func syncAll(dir string) error {
	var syncs errgroup.Group
	syncs.SetLimit(32)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type()&fs.ModeSymlink == 0 {
			syncs.Go(func() error {
				file, err := hostfs.Open(path)
				if err != nil {
					return err
				}
				defer file.Close()
				return syscall.Fsync(int(file.Fd())) // on macOS, File.Sync would empty the disk's whole cache for each
			})
		}
		return err
	})
	return errors.Join(err, syncs.Wait())
}

// prune renames a folder first, so that no half of one keeps its name.
func (c Cache) prune() {
	entries, _ := os.ReadDir(c.Dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > unusedLife {
			if gone := filepath.Join(c.Dir, ".old-"+rand.Text()); os.Rename(filepath.Join(c.Dir, entry.Name()), gone) == nil {
				_ = os.RemoveAll(gone) // the next try comes in a week
			}
		}
	}
}
