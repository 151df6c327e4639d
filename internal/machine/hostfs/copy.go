package hostfs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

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

// CopyAsIs copies a file with its mode and, for root, its owner.
func CopyAsIs(ctx context.Context, from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	return CopyFile(ctx, from, to, KeptPerms(info))
}
