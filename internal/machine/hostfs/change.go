package hostfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// MakeDirs creates a folder and its missing parents, and gives each one that it creates the owner and mode.
func MakeDirs(ctx context.Context, path string, perms Perms) error {
	if IsDir(path) {
		return nil
	}
	if parent := filepath.Dir(path); parent != path {
		if err := MakeDirs(ctx, parent, perms); err != nil {
			return err
		}
	}
	if err := alter.Before(ctx, alter.Content, path); err != nil {
		return err
	}
	first := fs.ModePerm
	if perms.Mode.Set {
		first &= FileMode(perms.Mode) | 0o700
	}
	if err := os.Mkdir(path, first); err != nil {
		if IsDir(path) {
			return nil // a parallel state was quicker
		}
		return err
	}
	return perms.Apply(alter.Unseen(ctx), Anywhere{}, path)
}

// Remove deletes a file or a whole tree. It follows no symbolic link, and refuses the root folder.
func Remove(ctx context.Context, path string) error {
	info, err := Stat(path, false)
	if info == nil {
		return err
	}
	if root, err := os.Stat("/"); err != nil || os.SameFile(root, info) {
		return errors.New("refusing to remove the root directory")
	}
	if err := alter.Before(ctx, alter.Tree, path); err != nil {
		return err
	}
	return os.RemoveAll(path)
}

// Symlink makes path a symbolic link, in one step, in place of anything there but a folder.
func Symlink(ctx context.Context, target, path string, owner Perms) error {
	if err := alter.Before(ctx, alter.Content, path); err != nil {
		return err
	}
	return replace(path, func(temporary string) error {
		if err := os.Symlink(target, temporary); err != nil {
			return err
		}
		return owner.Apply(alter.Unseen(ctx), Anywhere{}, temporary)
	})
}

// Hardlink is [Symlink] for a hard link.
func Hardlink(ctx context.Context, target, path string) error {
	if err := beforeLink(ctx, target, path); err != nil {
		return err
	}
	return replace(path, func(temporary string) error { return os.Link(target, temporary) })
}

func temporaryBeside(path string) string {
	atomicfile.Sweep(filepath.Dir(path))
	return atomicfile.TemporaryIn(filepath.Dir(path))
}

func replace(path string, create func(temporary string) error) error {
	temporary := temporaryBeside(path)
	defer os.RemoveAll(temporary)
	if err := create(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, path)
}

// Move renames a file, link or tree, across filesystems too, in place of whatever is at the destination.
func Move(ctx context.Context, from, to string) error {
	if from != to && (Within(from, to) || Within(to, from)) {
		return fmt.Errorf("cannot move %s to %s, since one holds the other", from, to)
	}
	if err := alter.Before(ctx, alter.Tree, from, to); err != nil {
		return err
	}
	err := renameOver(ctx, from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	err = Copy(ctx, from, to, func(original Perms, _ bool) Perms { return original.kept() })
	if err != nil {
		return err
	}
	return Remove(ctx, from)
}

// renameOver is a rename that also works where one side is a folder. If it fails, the destination is as it was.
func renameOver(ctx context.Context, from, to string) error {
	moving, err := os.Lstat(from)
	if err != nil {
		return err
	}
	old, err := Stat(to, false)
	switch {
	case err != nil:
		return err
	case old != nil && old.IsDir() && os.SameFile(moving, old):
		return nil
	case old == nil || !old.IsDir() && !moving.IsDir():
		return os.Rename(from, to)
	}
	aside := temporaryBeside(to)
	if err := os.Rename(to, aside); errors.Is(err, syscall.EXDEV) {
		// An overlay filesystem cannot rename a folder of a lower layer.
		if err := Remove(ctx, to); err != nil {
			return err
		}
	} else if err != nil {
		return err
	}
	if err := os.Rename(from, to); err != nil {
		return errors.Join(err, os.Rename(aside, to))
	}
	return os.RemoveAll(aside)
}
