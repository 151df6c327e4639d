package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/atomicfile"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("file.touch", module.ChangesHost, touchArgs{}, touch)
	module.Register("file.mkdir", module.ChangesHost, mkdirArgs{}, mkdir)
	module.Register("file.makedirs", module.ChangesHost, mkdirArgs{}, makedirs)
	module.Register("file.remove", module.ChangesHost, removeArgs{}, remove)
	module.Register("file.rmdir", module.ChangesHost, rmdirArgs{}, rmdir)
	module.Register("file.copy", module.ChangesHost, copyArgs{}, copyPath)
	module.Register("file.rename", module.ChangesHost, pairArgs{}, rename)
	module.Register("file.move", module.ChangesHost, moveArgs{}, move)
	module.Register("file.symlink", module.ChangesHost, symlinkArgs{}, symlink)
	module.Register("file.link", module.ChangesHost, linkArgs{}, link)
	module.Register("file.set_mode", module.ChangesHost, modeArgs{}, setMode)
	module.Register("file.chown", module.ChangesHost, chownArgs{}, chown)
	module.Register("file.lchown", module.ChangesHost, chownArgs{}, lchown)
	module.Register("file.chgrp", module.ChangesHost, chgrpArgs{}, chgrp)
}

type touchArgs struct {
	Name  string           `arg:"name,required"` // The path.
	Atime arg.Opt[float64] `arg:"atime"`         // The time of last access, in seconds since 1970; now unless given.
	Mtime arg.Opt[float64] `arg:"mtime"`         // The time of last modification; now unless given.
}

// touch creates an empty file, or sets the times of one that exists.
func touch(ctx context.Context, _ *module.Env, a touchArgs) (bool, error) {
	return true, hostfs.Touch(ctx, hostfs.Expand(a.Name), a.Atime, a.Mtime)
}

type mkdirArgs struct {
	Path  string         `arg:"path|dir_path,required"` // The path.
	User  hostfs.Account `arg:"user"`                   // The user to own the new directories.
	Group hostfs.Account `arg:"group"`                  // The group to own them.
	Mode  arg.Mode       `arg:"mode"`                   // Their permissions.
}

func (a mkdirArgs) make(ctx context.Context, path string) error {
	owner, err := hostfs.Resolve(a.User, a.Group, false)
	if err != nil {
		return err
	}
	return hostfs.MakeDirs(ctx, filepath.Clean(path), owner.WithMode(a.Mode))
}

// mkdir creates a directory and its missing parents.
func mkdir(ctx context.Context, _ *module.Env, a mkdirArgs) (bool, error) {
	return true, a.make(ctx, hostfs.Expand(a.Path))
}

// makedirs creates the directories up to the last slash of a path.
func makedirs(ctx context.Context, _ *module.Env, a mkdirArgs) (data.Value, error) {
	dir := filepath.Dir(hostfs.Expand(a.Path))
	if hostfs.IsDir(dir) {
		return fmt.Sprintf("Directory '%s' already exists", dir), nil
	}
	return nil, a.make(ctx, dir)
}

type removeArgs struct {
	Path string `arg:"path,required"` // The absolute path.

	_ struct{} `inert:"force" unknown:"warn"`
}

// remove deletes a file, link or whole directory, and reports whether there was one.
func remove(ctx context.Context, _ *module.Env, a removeArgs) (bool, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return false, err
	}
	if info, err := hostfs.Stat(path, false); info == nil {
		return false, err
	}
	return true, hostfs.Remove(ctx, path)
}

type rmdirArgs struct {
	Path      string `arg:"path,required"` // The absolute path.
	Recurse   bool   `arg:"recurse"`       // First delete the empty directories below it.
	Verbose   bool   `arg:"verbose"`       // Return a map of deleted, errors and result.
	OlderThan int    `arg:"older_than"`    // Spare the directories that were modified within so many days.
}

// rmdir deletes an empty directory. If it cannot, it returns false, which counts as a failure outside a template.
func rmdir(ctx context.Context, env *module.Env, a rmdirArgs) (data.Value, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return nil, err
	}
	if exists, err := hostfs.DirExists(path); !exists {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a directory", path))
	}
	p := pruning{recurse: a.Recurse, olderThan: a.OlderThan}
	succeeded := p.prune(ctx, path) || a.Recurse && p.err() == nil
	if !succeeded {
		module.MarkFailed(ctx)
	}
	if a.Verbose {
		report := p.report()
		report.Set("result", succeeded)
		return report, nil
	}
	if err := p.err(); err != nil {
		return env.AnswerFalse(ctx, err), nil
	}
	return succeeded, nil
}

type pairArgs struct {
	Src string `arg:"src,required"` // The source's absolute path.
	Dst string `arg:"dst,required"` // The destination.
}

func (a pairArgs) paths() (from, to string, err error) {
	from, fromErr := hostfs.Absolute(a.Src)
	to, toErr := filepath.Abs(hostfs.Expand(a.Dst))
	return from, to, errors.Join(fromErr, toErr)
}

type copyArgs struct {
	pairArgs
	Recurse        bool `arg:"recurse"`         // Copy what a directory holds into the destination.
	RemoveExisting bool `arg:"remove_existing"` // Replace the destination directory instead of adding to it.
}

// copyPath copies a file with its owner and mode, or with recurse a directory.
func copyPath(ctx context.Context, _ *module.Env, a copyArgs) (bool, error) {
	from, to, err := a.paths()
	if err == nil {
		from, err = filepath.EvalSymlinks(from)
	}
	if err == nil {
		to, err = atomicfile.Resolve(to)
	}
	switch {
	case err != nil:
		return false, err
	case !hostfs.IsDir(from):
		return true, hostfs.CopyAsIs(ctx, from, to)
	case !a.Recurse:
		return false, errors.New("copying a directory needs recurse=True")
	}
	if err := hostfs.MakeDirs(ctx, filepath.Dir(to), hostfs.Perms{}); err != nil {
		return false, err
	}
	if a.RemoveExisting {
		err = hostfs.Copy(ctx, from, to, func(original hostfs.Perms, _ bool) hostfs.Perms { return hostfs.Perms{Mode: original.Mode} })
	} else {
		err = mergeInto(ctx, from, to)
	}
	if err != nil {
		return false, err
	}
	// As in Salt, only the top keeps its owner.
	top, err := os.Stat(from)
	if err != nil {
		return false, err
	}
	return true, hostfs.KeptPerms(top).Apply(ctx, hostfs.Anywhere{}, to)
}

// mergeInto copies content alone: new files follow the umask, and old ones keep their owner and mode.
func mergeInto(ctx context.Context, from, to string) error {
	if hostfs.Within(to, from) {
		return fmt.Errorf("cannot copy %s into itself", from)
	}
	if err := hostfs.MakeDirs(ctx, to, hostfs.Perms{}); err != nil {
		return err
	}
	return hostfs.Walk(from, func(name string, info fs.FileInfo) error {
		original, duplicate := filepath.Join(from, name), filepath.Join(to, name)
		switch {
		case info.IsDir():
			return hostfs.MakeDirs(ctx, duplicate, hostfs.Perms{})
		case info.Mode().IsRegular():
			return hostfs.CopyFile(ctx, original, duplicate, hostfs.Perms{})
		}
		target, err := os.Readlink(original)
		if err != nil {
			return fmt.Errorf("cannot copy the special file %s", original)
		}
		return hostfs.Symlink(ctx, target, duplicate, hostfs.Perms{})
	})
}

// rename renames a file or directory within one filesystem.
func rename(ctx context.Context, _ *module.Env, a pairArgs) (bool, error) {
	from, to, err := a.paths()
	if err != nil {
		return false, err
	}
	return true, hostfs.Rename(ctx, from, to)
}

type moveArgs struct {
	pairArgs
	DisallowCopyAndUnlink bool `arg:"disallow_copy_and_unlink"` // Fail if the destination is on another filesystem.
}

// move moves a file or directory to a path, or into it if it is a directory.
func move(ctx context.Context, env *module.Env, a moveArgs) (data.Value, error) {
	if a.DisallowCopyAndUnlink {
		return rename(ctx, env, a.pairArgs)
	}
	from, to, err := a.paths()
	if err != nil {
		return nil, err
	}
	result := data.NewMap("result", true, "comment", fmt.Sprintf("'%s' moved to '%s'", a.Src, a.Dst))
	into := hostfs.IsDir(to)
	if into {
		to = filepath.Join(to, filepath.Base(from))
	}
	if old, _ := hostfs.Stat(to, false); old != nil && (into || hostfs.IsDir(from)) {
		return nil, fmt.Errorf("%s exists", to)
	}
	return result, hostfs.Move(ctx, from, to)
}

type linkArgs struct {
	Src  string `arg:"src,required"`  // What the link names.
	Path string `arg:"path,required"` // The link's absolute path.
}

type symlinkArgs struct {
	linkArgs
	Force  bool `arg:"force"`  // Replace a file or link that is in the way.
	Atomic bool `arg:"atomic"` // The same: a link is always replaced in one step.

	_ struct{} `inert:"follow_symlinks"`
}

// symlink creates a symbolic link.
func symlink(ctx context.Context, _ *module.Env, a symlinkArgs) (bool, error) {
	path, err := hostfs.Absolute(a.Path)
	if err != nil {
		return false, err
	}
	if target, err := os.Readlink(path); err == nil && filepath.Clean(target) == filepath.Clean(a.Src) {
		return true, nil
	}
	if a.Force || a.Atomic {
		return true, hostfs.Symlink(ctx, a.Src, path, hostfs.Perms{})
	}
	return true, hostfs.NewSymlink(ctx, a.Src, path)
}

// link creates a hard link.
func link(ctx context.Context, _ *module.Env, a linkArgs) (bool, error) {
	from, to, err := pairArgs{a.Src, a.Path}.paths()
	if err != nil {
		return false, err
	}
	return true, hostfs.NewHardlink(ctx, from, to)
}

type modeArgs struct {
	Path string   `arg:"path,required"` // The path.
	Mode arg.Mode `arg:"mode,required"` // The permissions.
}

// setMode sets a file's permissions, and returns them.
func setMode(ctx context.Context, env *module.Env, a modeArgs) (string, error) {
	if err := hostfs.Chmod(ctx, hostfs.Expand(a.Path), hostfs.FileMode(a.Mode)); err != nil {
		return "", err
	}
	return getMode(ctx, env, statArgs{a.Path, true})
}

type chownArgs struct {
	Path  string         `arg:"path,required"` // The path.
	User  hostfs.Account `arg:"user"`          // The user to own it.
	Group hostfs.Account `arg:"group"`         // The group to own it.
}

func (a chownArgs) apply(ctx context.Context, change func(ctx context.Context, path string, uid, gid int) error) (data.Value, error) {
	owner, err := hostfs.Resolve(a.User, a.Group, false)
	if err != nil {
		return nil, err
	}
	return nil, change(ctx, hostfs.Expand(a.Path), owner.User.Number.Or(-1), owner.Group.Number.Or(-1))
}

// chown sets the user and group of a file.
func chown(ctx context.Context, _ *module.Env, a chownArgs) (data.Value, error) {
	return a.apply(ctx, hostfs.Chown)
}

// lchown sets the user and group of a file or of a symbolic link itself.
func lchown(ctx context.Context, _ *module.Env, a chownArgs) (data.Value, error) {
	return a.apply(ctx, hostfs.Lchown)
}

type chgrpArgs struct {
	Path  string         `arg:"path,required"`  // The path.
	Group hostfs.Account `arg:"group,required"` // The group to own it.
}

// chgrp sets the group of a file.
func chgrp(ctx context.Context, _ *module.Env, a chgrpArgs) (data.Value, error) {
	return chownArgs{Path: a.Path, Group: a.Group}.apply(ctx, hostfs.Chown)
}
