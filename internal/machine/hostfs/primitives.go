package hostfs

import (
	"context"
	"io"
	"io/fs"
	"os"

	"github.com/xssh/xssh/internal/machine/alter"
	"github.com/xssh/xssh/internal/machine/atomicfile"
)

// These stand in for the functions of os and atomicfile, and announce the change first: see package alter.

// BeforeFollowing is [alter.Before] for a change that follows a symbolic link at the end of the path.
func BeforeFollowing(ctx context.Context, kind alter.Kind, path string) error {
	if !alter.Heard(ctx) {
		return nil
	}
	path, err := atomicfile.Resolve(path)
	if err != nil {
		return err
	}
	return alter.Before(ctx, kind, path)
}

// Write is [atomicfile.Write].
func Write(ctx context.Context, path string, content io.Reader, options atomicfile.Options) (err error) {
	if options.NoFollow {
		err = alter.Before(ctx, alter.Content, path)
	} else {
		err = BeforeFollowing(ctx, alter.Content, path)
	}
	if err != nil {
		return err
	}
	return atomicfile.Write(path, content, options)
}

// MkdirAll is [os.MkdirAll].
func MkdirAll(ctx context.Context, path string, mode fs.FileMode) error {
	if IsDir(path) {
		return nil
	}
	if err := alter.Before(ctx, alter.Content, path); err != nil {
		return err
	}
	return os.MkdirAll(path, mode)
}

// Unlink is [os.Remove].
func Unlink(ctx context.Context, path string) error {
	if err := alter.Before(ctx, alter.Tree, path); err != nil {
		return err
	}
	return os.Remove(path)
}

// Rename is [os.Rename].
func Rename(ctx context.Context, from, to string) error {
	if err := alter.Before(ctx, alter.Tree, from, to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// NewSymlink is [os.Symlink].
func NewSymlink(ctx context.Context, target, path string) error {
	if err := alter.Before(ctx, alter.Content, path); err != nil {
		return err
	}
	return os.Symlink(target, path)
}

// NewHardlink is [os.Link].
func NewHardlink(ctx context.Context, target, path string) error {
	if err := beforeLink(ctx, target, path); err != nil {
		return err
	}
	return os.Link(target, path)
}

func beforeLink(ctx context.Context, target, path string) error {
	if err := alter.Before(ctx, alter.Linked, target); err != nil {
		return err
	}
	return alter.Before(ctx, alter.Content, path)
}

// Chmod is [os.Chmod].
func Chmod(ctx context.Context, path string, mode fs.FileMode) error {
	if err := BeforeFollowing(ctx, alter.Attributes, path); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

// Chown is [os.Chown].
func Chown(ctx context.Context, path string, uid, gid int) error {
	if err := BeforeFollowing(ctx, alter.Attributes, path); err != nil {
		return err
	}
	return os.Chown(path, uid, gid)
}

// Lchown is [os.Lchown].
func Lchown(ctx context.Context, path string, uid, gid int) error {
	if err := alter.Before(ctx, alter.Attributes, path); err != nil {
		return err
	}
	return os.Lchown(path, uid, gid)
}
