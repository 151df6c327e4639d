package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("file.recurse", Recurse{Writing: defaultWriting, Replace: true}, state.InProcess, state.MakesItsPath, state.Undoable)
}

// Recurse copies a directory from the file server.
//
//manual:idle mode
type Recurse struct {
	Name string `arg:"name,required"` // The directory's path.
	Selection
	Clean bool `arg:"clean"` // Delete all in it that neither the source nor a required file state has.
	Ownership
	DirMode  arg.Mode   `arg:"dir_mode"`  // The permissions of directories.
	FileMode ModeOrKeep `arg:"file_mode"` // The permissions of files, or keep for those of the source.
	SymMode  arg.Mode   `arg:"sym_mode"`  // The permissions of directories created only to hold a link.
	Mode     data.Value `arg:"mode"`      // Refused: use file_mode and dir_mode.
	fetch.Template
	Replace       bool `arg:"replace"`        // Replace the content of files that exist.
	ForceSymlinks bool `arg:"force_symlinks"` // Replace a file that is where a link goes.
	Writing
	Extra *data.Map `arg:"kwargs,extra"` // Further variables for the templates.

	_ struct{} `unsupported:"selinux attrs merge" inert:"keep_source makedirs env saltenv"`
}

// Sources implements [state.Sourcer].
func (s Recurse) Sources() []state.Source {
	return []state.Source{{URLs: s.Source, Folder: true, Use: s.Engine.Use(state.Compared)}}
}

// Warnings implements [state.Warner].
func (s Recurse) Warnings() []string { return s.Engine.Unused(s, s.Extra) }

// Precheck implements [state.Prechecker].
func (s Recurse) Precheck() error {
	if s.Mode != nil {
		return errors.New("file.recurse takes file_mode and dir_mode, not mode")
	}
	return hostfs.CheckAbsolute(s.Name)
}

// Plan implements [state.State].
func (s Recurse) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	top, err := hostfs.Absolute(s.Name)
	if err != nil {
		return nil, err
	}
	owner, err := s.resolve(env)
	if err != nil {
		return nil, err
	}
	l, err := s.list(ctx, env)
	if err != nil {
		return nil, err
	}
	c := copying{Recurse: s, p: new(state.Plan), top: top, owner: owner, seen: map[string]bool{}, fresh: map[string]bool{}}
	if err := c.planAll(ctx, env, l); err != nil {
		return nil, err
	}
	if !s.Clean || c.fresh[top] {
		return c.p, nil
	}
	doomed, err := findUnmanaged(ctx, env, top, l, s.ExcludePat)
	if err != nil {
		return nil, err
	}
	// What is below a directory that gives way to a file has gone by then.
	doomed.names = slices.DeleteFunc(doomed.names, func(name string) bool { return c.fresh[filepath.Dir(filepath.Join(top, name))] })
	return c.p, doomed.plan(c.p, false)
}

// copying is the making of one file.recurse plan.
type copying struct {
	Recurse
	p     *state.Plan
	top   string
	owner hostfs.Perms
	seen  map[string]bool // directories that have been planned
	fresh map[string]bool // paths that the plan creates anew, so that nothing is below them
}

func (c *copying) planAll(ctx context.Context, env *module.Env, l *listing) error {
	exists, err := hostfs.DirExists(c.top)
	if err != nil {
		return err
	}
	if !exists {
		if info, _ := hostfs.Stat(c.top, false); info != nil {
			return fmt.Errorf("%s exists and is not a directory", c.top)
		}
		c.seen[c.top], c.fresh[c.top] = true, true
		step := planNewDirectory(c.p, c.top, c.owner.WithMode(c.DirMode)).Predicts(c.top, data.NewMap("directory", "new"))
		if len(l.files)+len(l.links) == 0 {
			step.Reports(c.top, data.NewMap("directory", "new"))
		}
	}
	for _, name := range l.dirs {
		if err := c.planDirectory(filepath.Join(c.top, name), true); err != nil {
			return err
		}
	}
	for _, link := range l.links {
		destination := filepath.Join(c.top, link.Path)
		inner, err := Symlink{Target: link.Link, Force: c.ForceSymlinks, MakeDirs: true, Mode: c.SymMode}.plan(env, destination, c.owner.OrMine())
		if err != nil {
			return err
		}
		nest(c.p, destination, inner)
	}
	for _, name := range l.files {
		if err := c.planFile(ctx, env, filepath.Join(c.top, name), l.ref(name)); err != nil {
			return err
		}
	}
	return nil
}

// planDirectory creates a directory after its parents. As in Salt, only one that holds files has its owner and mode enforced.
func (c *copying) planDirectory(path string, enforce bool) error {
	if c.seen[path] {
		return nil
	}
	if path != c.top {
		if err := c.planDirectory(filepath.Dir(path), false); err != nil {
			return err
		}
	}
	var info fs.FileInfo
	if !c.fresh[filepath.Dir(path)] {
		var err error
		if info, err = hostfs.Stat(path, false); err != nil {
			return err
		}
	}
	inner, perms := new(state.Plan), c.owner.WithMode(c.DirMode)
	if isDir, err := leadsToDir(path, info); err != nil {
		return err
	} else if info != nil && !isDir {
		if !c.Clean {
			return fmt.Errorf("%s exists and is not a directory", path)
		}
		c.p.Add("remove "+path, func(ctx context.Context) error { return hostfs.Remove(ctx, path) })
		info = nil
	}
	switch {
	case info == nil && !enforce:
		c.fresh[path] = true
		planNewDirectory(c.p, path, perms)
	case info == nil:
		c.fresh[path] = true
		planNewDirectory(inner, path, perms).Reports(path, data.NewMap("directory", "new"))
	case enforce:
		treePerms{p: inner, top: path}.enforce(".", info, perms)
	}
	c.seen[path] = enforce || info == nil
	nest(c.p, path, inner)
	return nil
}

func (c *copying) planFile(ctx context.Context, env *module.Env, path string, ref fileserver.Ref) error {
	f := wholeFile{Writing: c.Writing, path: path, perms: c.owner, makeDirs: true}
	switch {
	case f.skipped():
		return nil
	case c.fresh[filepath.Dir(path)]:
	case c.Clean && c.Replace && hostfs.IsDir(path):
		c.fresh[path] = true
		c.p.Add("remove "+path, func(ctx context.Context) error { return hostfs.Remove(ctx, path) })
	default:
		if err := f.look(); err != nil {
			return err
		}
	}
	inner, err := c.managed(path, ref).planFile(ctx, env, &f)
	if err == nil {
		nest(c.p, path, inner)
	}
	return err
}

// managed returns the state for one of the files.
func (s Recurse) managed(path string, ref fileserver.Ref) Managed {
	return Managed{
		Name: path, Source: fetch.List{{URL: "salt://" + ref.Path + "?saltenv=" + ref.Saltenv}},
		Ownership: s.Ownership, Mode: s.FileMode, Template: s.Template, Replace: s.Replace, Extra: s.Extra,
	}
}
