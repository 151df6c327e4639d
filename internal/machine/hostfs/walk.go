package hostfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/xssh/xssh/internal/machine/alter"
)

// Walk visits all that is below a folder, in order of name and each folder
// before what it holds, by its path from the top. It follows no symbolic link
// but the top itself, and passes over what vanishes meanwhile.
// Visit may return [fs.SkipDir] to stay out of a folder.
func Walk(top string, visit func(name string, info fs.FileInfo) error) error {
	return walk(top, "", visit)
}

func walk(top, dir string, visit func(string, fs.FileInfo) error) error {
	children, err := os.ReadDir(filepath.Join(top, dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, child := range children {
		info, err := child.Info()
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		name := filepath.Join(dir, child.Name())
		if err == nil {
			err = visit(name, info)
		}
		if err == nil && info.IsDir() {
			err = walk(top, name, visit)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// RemoveInside is [Remove] for a name in a folder, which no symbolic link can lead out of.
func RemoveInside(ctx context.Context, dir, name string) error {
	if err := alter.Before(ctx, alter.Tree, filepath.Join(dir, name)); err != nil {
		return err
	}
	return inside(dir, (*os.Root).RemoveAll, name)
}

// inside makes a change to each name, which no symbolic link can lead out of
// the folder, even one made since a [Walk]. That a file has vanished is no fault.
func inside(dir string, change func(root *os.Root, name string) error, names ...string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		if err := change(root, name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// OpenReal opens a directory, and makes sure that no part of its path has become a link since it was resolved.
func OpenReal(dir string) (*os.Root, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	opened, openedErr := root.Stat(".")
	real, realErr := filepath.EvalSymlinks(dir)
	there, thereErr := os.Lstat(dir)
	if err = errors.Join(openedErr, realErr, thereErr); err == nil && (real != dir || !os.SameFile(opened, there)) {
		err = errors.New(dir + " was replaced meanwhile")
	}
	if err != nil {
		return nil, errors.Join(err, root.Close())
	}
	return root, nil
}
