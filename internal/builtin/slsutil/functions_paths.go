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
	module.Register("slsutil.file_exists", module.Pure, pathArgs{Saltenv: "base"}, fileExists)
	module.Register("slsutil.dir_exists", module.Pure, pathArgs{Saltenv: "base"}, folderExists)
	module.Register("slsutil.path_exists", module.Pure, pathArgs{Saltenv: "base"}, pathExists)
	module.Register("slsutil.findup", module.Pure, findArgs{Saltenv: "base"}, findUp)
}

// pathArgs names a path in the file roots.
type pathArgs struct {
	Path    string `arg:"path,required"` // The path, without salt://.
	Saltenv string `arg:"saltenv"`       // The environment.
}

func (a pathArgs) candidates() cp.ListArgs {
	return cp.ListArgs{EnvArgs: cp.EnvArgs{Saltenv: a.Saltenv}, Prefix: a.Path}
}

// fileExists reports whether the file roots have a file.
func fileExists(ctx context.Context, env *module.Env, a pathArgs) (bool, error) {
	files, err := cp.ListFiles(ctx, env, a.candidates())
	return slices.Contains(files, a.Path), err
}

// folderExists reports whether the file roots have a folder.
func folderExists(ctx context.Context, env *module.Env, a pathArgs) (bool, error) {
	dirs, err := cp.ListFolders(ctx, env, a.candidates())
	return slices.Contains(dirs, a.Path), err
}

// pathExists reports whether the file roots have a file or folder.
func pathExists(ctx context.Context, env *module.Env, a pathArgs) (bool, error) {
	if found, err := fileExists(ctx, env, a); found || err != nil {
		return found, err
	}
	return folderExists(ctx, env, a)
}

// findArgs are the arguments of slsutil.findup.
type findArgs struct {
	Start   string   `arg:"startpath"`          // The folder to start in; by default the root.
	Names   []string `arg:"filenames,required"` // The names to look for, in order.
	Saltenv string   `arg:"saltenv"`            // The environment.
}

// findUp returns the path of the nearest file with one of the names, in a folder or above it.
func findUp(ctx context.Context, env *module.Env, a findArgs) (string, error) {
	dir := path.Clean(a.Start)
	if found, err := pathExists(ctx, env, pathArgs{dir, a.Saltenv}); err != nil {
		return "", err
	} else if !found && dir != "." {
		return "", fmt.Errorf("the environment %s has no %s", a.Saltenv, dir)
	}
	for ; ; dir = path.Dir(dir) {
		for _, name := range a.Names {
			candidate := path.Join(dir, name)
			if found, err := pathExists(ctx, env, pathArgs{candidate, a.Saltenv}); found || err != nil {
				return candidate, err
			}
		}
		if dir == "." {
			return "", fmt.Errorf("there is no %s in %q or above it", strings.Join(a.Names, " or "), a.Start)
		}
	}
}
