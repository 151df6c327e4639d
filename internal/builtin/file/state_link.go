package file

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.symlink", Symlink{}, state.InProcess, state.MakesItsPath, state.Undoable)
	state.Register("file.hardlink", Hardlink{}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Symlink makes sure that a symbolic link exists and says the right thing.
type Symlink struct {
	Name       string `arg:"name,required"`   // The link's path.
	Target     string `arg:"target,required"` // What it says.
	Force      bool   `arg:"force"`           // Replace a file that is in the way, or at backupname.
	BackupName string `arg:"backupname"`      // Where to move a file or directory that is in the way.
	MakeDirs   bool   `arg:"makedirs"`        // Create missing parent directories.
	Ownership
	Mode                  arg.Mode `arg:"mode"`                     // The mode of those directories.
	Atomic                bool     `arg:"atomic"`                   // Replace a file that is in the way; a link is always replaced in one step.
	DisallowCopyAndUnlink bool     `arg:"disallow_copy_and_unlink"` // Fail if backupname is on another filesystem.
	InheritUserAndGroup   bool     `arg:"inherit_user_and_group"`   // Keep the owner of a link that exists, unless one is given.

	_ struct{} `inert:"follow_symlinks" unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Symlink) Precheck() error { return hostfs.CheckAbsolute(s.Name) }

// Plan implements [state.State].
func (s Symlink) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	owner, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	if s.InheritUserAndGroup {
		if info, _ := os.Lstat(path); hostfs.IsLink(info) {
			present := hostfs.PermsOf(info)
			if !owner.User.Number.Set {
				owner.User = present.User
			}
			if !owner.Group.Number.Set {
				owner.Group = present.Group
			}
		}
	}
	return s.plan(env, path, owner.OrMine())
}

func (s Symlink) plan(env *module.Env, path string, owner hostfs.Perms) (*state.Plan, error) {
	info, err := hostfs.Stat(path, false)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	was := ""
	if hostfs.IsLink(info) {
		if was, err = os.Readlink(path); err != nil {
			return nil, err
		}
		if filepath.Clean(was) == filepath.Clean(s.Target) {
			if owner.ChangesTo(info) != nil {
				user, group := owner.Names()
				p.Add("set the owner of "+path, func(ctx context.Context) error {
					return owner.Apply(ctx, hostfs.Anywhere{}, path)
				}).Reports("ownership", data.Str(user)+":"+data.Str(group))
			}
			return p, nil
		}
	} else if info != nil {
		if err := s.clearWay(p, path, info); err != nil {
			return nil, err
		}
	}
	if err := needParent(env, path, s.MakeDirs); err != nil {
		return nil, err
	}
	step := p.Add("link "+path+" to "+s.Target, withParent(path, owner.WithMode(s.Mode), func(ctx context.Context) error {
		return hostfs.Symlink(ctx, s.Target, path, owner)
	})).Reports("new", path).Predicts("target", s.Target)
	if was != "" {
		step.Predicts("change", path).Predicts("old target", was)
	}
	return p, nil
}

func (s Symlink) clearWay(p *state.Plan, path string, info fs.FileInfo) error {
	switch {
	case s.BackupName != "" && s.DisallowCopyAndUnlink:
		return planBackup(p, path, s.BackupName, s.Force, hostfs.Rename)
	case s.BackupName != "":
		return planBackup(p, path, s.BackupName, s.Force, hostfs.Move)
	case info.IsDir():
		return fmt.Errorf("a directory exists where the symlink %s should be: set backupname to move it away", path)
	case !s.Force && !s.Atomic:
		return fmt.Errorf("a file exists where the symlink %s should be: set force or backupname to replace it", path)
	}
	return nil
}

// Hardlink makes sure that a path is another name for a file.
type Hardlink struct {
	Name     string `arg:"name,required"`   // The link's path.
	Target   string `arg:"target,required"` // The file's absolute path.
	Force    bool   `arg:"force"`           // Replace a file that is in the way and has no other name.
	MakeDirs bool   `arg:"makedirs"`        // Create missing parent directories, owned by user and group.
	Ownership
	DirMode arg.Mode `arg:"dir_mode"` // The mode of those directories.

	_ struct{} `unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Hardlink) Precheck() error { return hostfs.CheckAbsolute(s.Name, s.Target) }

// Plan implements [state.State].
func (s Hardlink) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, target, err := absolutePair(s.Name, s.Target)
	if err != nil {
		return nil, err
	}
	owner, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	file, err := hostfs.Stat(target, false)
	if err != nil {
		return nil, err
	}
	old, err := hostfs.Stat(path, false)
	lone := old != nil && old.Sys().(*syscall.Stat_t).Nlink == 1
	switch {
	case err != nil:
		return nil, err
	case file == nil:
		return missing(ctx, env, target)
	case file.IsDir() || old != nil && old.IsDir():
		return nil, fmt.Errorf("%s or %s is a directory, which cannot be hard linked", path, target)
	case old != nil && os.SameFile(file, old):
		return new(state.Plan), nil
	case lone && !s.Force:
		return nil, fmt.Errorf("a file exists where the hard link %s should be: set force to replace it", path)
	}
	if err := needParent(env, path, s.MakeDirs); err != nil {
		return nil, err
	}
	p := new(state.Plan)
	step := p.Add("link "+path+" to "+target, withParent(path, owner.OrMine().WithMode(s.DirMode), func(ctx context.Context) error {
		return hostfs.Hardlink(ctx, target, path)
	})).Reports("new", path)
	if lone {
		step.Reports("forced", "File for hard link was forcibly replaced")
	}
	return p, nil
}
