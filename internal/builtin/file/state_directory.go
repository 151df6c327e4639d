package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.directory", Directory{AllowSymlink: true}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Directory makes sure that a directory exists, with its owner and mode.
type Directory struct {
	Name string `arg:"name,required"` // The directory's path.
	Ownership
	Recurse        data.Value   `arg:"recurse"`         // What to enforce below it too: a list of user, group and mode, and of ignore_files, ignore_dirs and silent.
	MaxDepth       arg.Opt[int] `arg:"max_depth"`       // How many levels recurse goes down.
	DirMode        arg.Mode     `arg:"dir_mode"`        // The permissions of directories.
	Mode           arg.Mode     `arg:"mode"`            // Another name for dir_mode.
	FileMode       arg.Mode     `arg:"file_mode"`       // The permissions of files, with recurse; dir_mode unless given.
	MakeDirs       bool         `arg:"makedirs"`        // Create missing parent directories.
	Clean          bool         `arg:"clean"`           // Delete all in it that no required file state manages.
	ExcludePat     Patterns     `arg:"exclude_pat"`     // Paths that clean spares: globs, or regular expressions after E@.
	FollowSymlinks bool         `arg:"follow_symlinks"` // Change what symbolic links name, instead of the links.
	Force          bool         `arg:"force"`           // Delete a file or link that is in the way.
	BackupName     string       `arg:"backupname"`      // Where to move a file or link that is in the way.
	AllowSymlink   bool         `arg:"allow_symlink"`   // Accept a symbolic link to a directory.
	ChildrenOnly   bool         `arg:"children_only"`   // Leave the owner and mode of the directory itself.

	_ struct{} `unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Directory) Precheck() error {
	if s.MaxDepth.Set && s.Clean {
		return errors.New("max_depth cannot be combined with clean")
	}
	_, err := s.recursion()
	return errors.Join(hostfs.CheckAbsolute(s.Name), err)
}

// Plan implements [state.State].
func (s Directory) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	path, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	recurse, err := s.recursion()
	if err != nil {
		return nil, err
	}
	perms, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	if perms.Mode = s.DirMode; !perms.Mode.Set {
		perms.Mode = s.Mode
	}
	info, err := hostfs.Stat(path, false)
	if err != nil {
		return nil, err
	}
	isDir, err := leadsToDir(path, info)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	if info != nil && !info.IsDir() && (s.Force || !s.AllowSymlink || !isDir) {
		if err := s.clearWay(p, path, info); err != nil {
			return nil, err
		}
		info = nil
	}
	if info == nil {
		if err := needParent(env, path, s.MakeDirs); err != nil {
			return nil, err
		}
		planNewDirectory(p, path, perms).Reports(path, data.NewMap("directory", "new"))
		return p, nil
	}
	return p, s.planExisting(ctx, env, p, path, info, perms, recurse)
}

// leadsToDir reports whether what has been found at a path, if anything, is a directory or a link to one.
func leadsToDir(path string, info fs.FileInfo) (bool, error) {
	if hostfs.IsLink(info) {
		return hostfs.DirExists(path)
	}
	return info != nil && info.IsDir(), nil
}

func planNewDirectory(p *state.Plan, path string, perms hostfs.Perms) *state.Step {
	return p.Add("create "+path, func(ctx context.Context) error { return hostfs.MakeDirs(ctx, path, perms) })
}

// recursion returns the words of the recurse argument.
func (s Directory) recursion() (map[string]bool, error) {
	if !data.Truth(s.Recurse) {
		return nil, nil
	}
	known := []string{"user", "group", "mode", "ignore_files", "ignore_dirs", "silent"}
	items, isList := data.Items(s.Recurse)
	words := map[string]bool{}
	for _, item := range items {
		words[data.Str(item)] = true
		isList = isList && slices.Contains(known, data.Str(item))
	}
	switch {
	case !isList:
		return nil, fmt.Errorf("recurse must be a list of some of %s", strings.Join(known, ", "))
	case words["ignore_files"] && words["ignore_dirs"]:
		return nil, errors.New("recurse cannot have both ignore_files and ignore_dirs")
	}
	return words, nil
}

func (s Directory) clearWay(p *state.Plan, path string, info fs.FileInfo) error {
	kind := "File"
	if hostfs.IsLink(info) {
		kind = "Symlink"
	}
	switch {
	case s.BackupName != "":
		return planBackup(p, path, s.BackupName, s.Force, hostfs.Move)
	case s.Force:
		p.Add("remove "+path, func(ctx context.Context) error { return hostfs.Unlink(ctx, path) }).Reports("forced", kind+" was forcibly replaced")
		return nil
	}
	return fmt.Errorf("%s exists and is a %s: set force or backupname to replace it", path, strings.ToLower(kind))
}

// planBackup adds a step that moves a path out of the way, to an absolute path or a name beside it.
func planBackup(p *state.Plan, path, backup string, force bool, move func(ctx context.Context, from, to string) error) error {
	if !filepath.IsAbs(backup) {
		if filepath.Base(backup) != backup {
			return fmt.Errorf("the backupname %s is neither an absolute path nor a file name", backup)
		}
		backup = filepath.Join(filepath.Dir(path), backup)
	}
	taken, err := hostfs.Stat(backup, false)
	if taken != nil && !force {
		return fmt.Errorf("%s cannot be moved to %s, which exists: set force to replace it", path, backup)
	}
	p.Add("move "+path+" to "+backup, func(ctx context.Context) error { return move(ctx, path, filepath.Clean(backup)) }).Predicts("backup", backup)
	return err
}

func (s Directory) planExisting(ctx context.Context, env *module.Env, p *state.Plan, path string, info fs.FileInfo, perms hostfs.Perms, recurse map[string]bool) error {
	tree := treePerms{p: p, top: path, follow: s.FollowSymlinks, silent: recurse["silent"]}
	if !s.ChildrenOnly {
		tree.enforce(".", info, perms)
	}
	var doomed *cleaning
	if s.Clean {
		var err error
		if doomed, err = findUnmanaged(ctx, env, path, new(listing), s.ExcludePat); err != nil {
			return err
		}
	}
	if recurse != nil {
		if err := s.planBelow(tree, perms, recurse, doomed); err != nil {
			return err
		}
		if !env.Test && !p.Empty() && (recurse["user"] && !perms.User.Number.Set || recurse["group"] && !perms.Group.Number.Set) {
			p.Outcome, p.Comment = state.Failed, "recurse lists user or group, but the state names none; all else was done"
		}
	}
	if s.Clean {
		return doomed.plan(p, !recurse["silent"])
	}
	return nil
}

func (s Directory) planBelow(tree treePerms, perms hostfs.Perms, recurse map[string]bool, doomed *cleaning) error {
	var dirs, files hostfs.Perms
	if recurse["user"] {
		dirs.User = perms.User
	}
	if recurse["group"] {
		dirs.Group = perms.Group
	}
	if files = dirs; recurse["mode"] {
		if dirs.Mode, files.Mode = perms.Mode, s.FileMode; !files.Mode.Set {
			files.Mode = perms.Mode
		}
	}
	return hostfs.Walk(tree.top, func(name string, info fs.FileInfo) error {
		if s.MaxDepth.Set && strings.Count(name, "/") >= s.MaxDepth.Value || doomed.includes(name) {
			return fs.SkipDir
		}
		isDir := info.IsDir() || hostfs.IsLink(info) && hostfs.IsDir(filepath.Join(tree.top, name))
		if isDir && !recurse["ignore_dirs"] {
			tree.enforce(name, info, dirs)
		} else if !isDir && !recurse["ignore_files"] {
			tree.enforce(name, info, files)
		}
		return nil
	})
}

// treePerms plans changes of owner and mode in one directory tree.
type treePerms struct {
	p              *state.Plan
	top            string
	follow, silent bool
}

func (t treePerms) enforce(name string, info fs.FileInfo, perms hostfs.Perms) {
	path := filepath.Join(t.top, name)
	apply := func(ctx context.Context) error { return perms.ApplyInside(ctx, t.top, name) }
	if name == "." {
		apply = func(ctx context.Context) error { return perms.Apply(ctx, hostfs.Anywhere{}, path) }
	}
	if hostfs.IsLink(info) && t.follow {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			if followed, err := os.Lstat(target); err == nil {
				info, apply = followed, func(ctx context.Context) error { return perms.Apply(ctx, hostfs.Anywhere{}, target) }
			}
		}
	}
	changes := perms.ChangesTo(info)
	if changes == nil {
		return
	}
	step := t.p.Add("set the owner or mode of "+path, func(ctx context.Context) error {
		err := apply(ctx)
		if err == nil {
			t.p.Changes.Update(changes)
		}
		return err
	})
	if t.silent {
		step.Reports("recursion", "Changes silenced")
	} else {
		step.Reports(path, changes)
	}
}
