package hostfs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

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

// CopyFile copies a file's content to a path, in place of any file or link there.
func CopyFile(ctx context.Context, from, to string, perms Perms) error {
	return copyFile(ctx, from, to, perms.Options())
}

func copyFile(ctx context.Context, from, to string, options atomicfile.Options) error {
	if err := atomicfile.Finish(from); err != nil {
		return err
	}
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer file.Close()
	options.NoFollow = true
	return Write(ctx, to, file, options)
}

// Copy copies a file, link or tree with its modes and times, in place of whatever
// is at the destination, which stays until the copy is whole. Dress is given the
// owner and mode of each original, and returns those for its copy.
func Copy(ctx context.Context, from, to string, dress func(original Perms, top bool) Perms) error {
	if Within(to, from) && to != from {
		return fmt.Errorf("cannot copy %s into itself", from)
	}
	if err := alter.Before(ctx, alter.Tree, to); err != nil {
		return err
	}
	temporary := temporaryBeside(to)
	defer os.RemoveAll(temporary)
	if err := copyTree(alter.Unseen(ctx), from, temporary, dress, true); err != nil {
		return err
	}
	return renameOver(ctx, temporary, to)
}

func copyTree(ctx context.Context, from, to string, dress func(Perms, bool) Perms, top bool) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	perms := dress(PermsOf(info), top)
	switch {
	case IsLink(info):
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return Symlink(ctx, target, to, perms)
	case info.Mode().IsRegular():
		// A program that ran as its old owner must not come to run as the new one.
		if original := PermsOf(info); !top && (perms.User.Number != original.User.Number || perms.Group.Number != original.Group.Number) {
			perms.Mode.Bits &^= 0o6000
		}
		err = CopyFile(ctx, from, to, perms)
	case info.IsDir():
		if err = copyChildren(ctx, from, to, dress); err == nil {
			err = perms.Apply(ctx, Anywhere{}, to)
		}
	default:
		err = fmt.Errorf("cannot copy the special file %s", from)
	}
	if err != nil {
		return err
	}
	_, modified, _, err := Times(from, false)
	if err != nil {
		return err
	}
	return setTimes(to, time.Now(), modified)
}

func copyChildren(ctx context.Context, from, to string, dress func(Perms, bool) Perms) error {
	children, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, child := range children {
		if err := copyTree(ctx, filepath.Join(from, child.Name()), filepath.Join(to, child.Name()), dress, false); err != nil {
			return err
		}
	}
	return nil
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
