package slsutil

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/builtin/cp"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("slsutil.file_exists", module.Pure, PathArgs{Saltenv: "base"}, FileExists)
	module.Register("slsutil.dir_exists", module.Pure, PathArgs{Saltenv: "base"}, FolderExists)
	module.Register("slsutil.path_exists", module.Pure, PathArgs{Saltenv: "base"}, PathExists)
	module.Register("slsutil.findup", module.Pure, FindArgs{Saltenv: "base"}, FindUp)
}

// PathArgs names a path in the file roots.
type PathArgs struct {
	Path    string `arg:"path,required"` // The path, without salt://.
	Saltenv string `arg:"saltenv"`       // The environment.
}

func (a PathArgs) candidates() cp.ListArgs {
	return cp.ListArgs{EnvArgs: cp.EnvArgs{Saltenv: a.Saltenv}, Prefix: a.Path}
}

// FileExists reports whether the file roots have a file.
func FileExists(ctx context.Context, env *module.Env, a PathArgs) (bool, error) {
	files, err := cp.ListFiles(ctx, env, a.candidates())
	return slices.Contains(files, a.Path), err
}

// FolderExists reports whether the file roots have a folder.
func FolderExists(ctx context.Context, env *module.Env, a PathArgs) (bool, error) {
	folders, err := cp.ListFolders(ctx, env, a.candidates())
	return slices.Contains(folders, a.Path), err
}

// PathExists reports whether the file roots have a file or folder.
func PathExists(ctx context.Context, env *module.Env, a PathArgs) (bool, error) {
	if found, err := FileExists(ctx, env, a); found || err != nil {
		return found, err
	}
	return FolderExists(ctx, env, a)
}

// FindArgs are the arguments of slsutil.findup.
type FindArgs struct {
	Start   string   `arg:"startpath"`          // The folder to start in; by default the root.
	Names   []string `arg:"filenames,required"` // The names to look for, in order.
	Saltenv string   `arg:"saltenv"`            // The environment.
}

// FindUp returns the path of the nearest file with one of the names, in a folder or above it.
func FindUp(ctx context.Context, env *module.Env, a FindArgs) (string, error) {
	folder := path.Clean(a.Start)
	if found, err := PathExists(ctx, env, PathArgs{folder, a.Saltenv}); err != nil {
		return "", err
	} else if !found && folder != "." {
		return "", fmt.Errorf("the environment %s has no %s", a.Saltenv, folder)
	}
	for ; ; folder = path.Dir(folder) {
		for _, name := range a.Names {
			candidate := path.Join(folder, name)
			if found, err := PathExists(ctx, env, PathArgs{candidate, a.Saltenv}); found || err != nil {
				return candidate, err
			}
		}
		if folder == "." {
			return "", fmt.Errorf("there is no %s in %q or above it", strings.Join(a.Names, " or "), a.Start)
		}
	}
}
