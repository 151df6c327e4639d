package file

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// Selection is the arguments that say which files are copied.
type Selection struct {
	Source       []string     `arg:"source,required"` // The salt:// directory; of a list, the first that exists.
	IncludeEmpty bool         `arg:"include_empty"`   // Create directories that hold no file too.
	IncludePat   Patterns     `arg:"include_pat"`     // Copy only these paths: globs, or regular expressions after E@.
	ExcludePat   Patterns     `arg:"exclude_pat"`     // Neither copy nor clean these paths.
	MaxDepth     arg.Opt[int] `arg:"maxdepth"`        // How many levels of subdirectories to copy.
	KeepSymlinks bool         `arg:"keep_symlinks"`   // Copy symbolic links as links.

	_ struct{} `unknown:"warn"`
}

// Sources implements [state.Sourcer].
func (s Recurse) Sources() []state.Source {
	return []state.Source{{URLs: s.Source, Folder: true, Use: s.Engine.Use(state.Compared)}}
}

// Warnings implements [state.Warner].
func (s Recurse) Warnings() []string { return unusedKeywords(s, s.Engine, s.Extra) }

// listing is what a selection yields, by path from its folder.
type listing struct {
	folder      fileserver.Ref
	dirs, files []string
	links       []fileserver.Entry
	dangling    []string // links that lead nowhere and are not wanted themselves, though they may stand for directories that are
}

// keep marks what the listing puts below a directory, so that clean spares it.
func (l *listing) keep(top string, kept *keeping) {
	for _, name := range slices.Concat(l.dirs, l.files) {
		kept.path(filepath.Join(top, name))
	}
	for _, link := range l.links {
		kept.path(filepath.Join(top, link.Path))
	}
	for _, name := range l.dangling {
		if hostfs.IsDir(filepath.Join(top, name)) {
			kept.tree(filepath.Join(top, name))
		}
	}
}

func (s Selection) list(ctx context.Context, env *module.Env) (*listing, error) {
	folder, entries, err := s.find(ctx, env)
	if err != nil {
		return nil, err
	}
	l, kept := &listing{folder: folder}, map[string]bool{}
	if s.IncludeEmpty {
		l.dirs = []string{"."}
	}
	for _, entry := range entries {
		if folder.Path != "" {
			entry.Path = strings.TrimPrefix(entry.Path, folder.Path+"/")
		}
		wanted, err := s.wants(entry.Path)
		switch {
		case err != nil:
			return nil, err
		case atOrBelow(kept, entry.Path):
		case entry.Link != "" && !entry.Dir && !s.KeepSymlinks && l.dangles(ctx, env, entry.Path):
			if wanted {
				return nil, fmt.Errorf("the source %s is a link to %s, which cannot be served: fix the link, or set exclude_pat or keep_symlinks", l.ref(entry.Path), entry.Link)
			}
			l.dangling = append(l.dangling, entry.Path)
		case !wanted:
		case entry.Link != "" && s.KeepSymlinks:
			l.links, kept[entry.Path] = append(l.links, entry), true
		case entry.Dir && s.IncludeEmpty:
			l.dirs = append(l.dirs, entry.Path)
		case entry.Dir:
		default:
			l.files, l.dirs = append(l.files, entry.Path), append(l.dirs, path.Dir(entry.Path))
		}
	}
	slices.Sort(l.dirs)
	l.dirs = slices.Compact(l.dirs)
	return l, nil
}

// atOrBelow reports whether a relative path is one of the links, or leads through one.
func atOrBelow(links map[string]bool, name string) bool {
	for !links[name] {
		slash := strings.LastIndexByte(name, '/')
		if slash < 0 {
			return false
		}
		name = name[:slash]
	}
	return true
}

func (l *listing) ref(name string) fileserver.Ref {
	return fileserver.Ref{Saltenv: l.folder.Saltenv, Path: path.Join(l.folder.Path, name)}
}

func (l *listing) dangles(ctx context.Context, env *module.Env, name string) bool {
	_, err := env.Files.Stat(ctx, l.ref(name))
	return errors.Is(err, fs.ErrNotExist)
}

// find returns the first source that exists, and all that is below it.
func (s Selection) find(ctx context.Context, env *module.Env) (fileserver.Ref, []fileserver.Entry, error) {
	for _, url := range s.Source {
		folder, ok := fileserver.ParseURL(url, env.Saltenv)
		if !ok {
			return folder, nil, fmt.Errorf("the source %s is not a salt:// URL", fetch.Redact(url))
		}
		folder.Path = strings.TrimPrefix(path.Clean("/"+folder.Path), "/")
		entries, err := env.Files.List(ctx, folder)
		if len(entries) > 0 || err != nil {
			return folder, entries, err
		}
		// Only its parent's listing tells an empty directory from none.
		around, err := env.Files.List(ctx, fileserver.Ref{Saltenv: folder.Saltenv, Path: strings.TrimPrefix(path.Dir("/"+folder.Path), "/")})
		if err != nil || slices.ContainsFunc(around, func(e fileserver.Entry) bool { return e.Dir && e.Path == folder.Path }) {
			return folder, nil, err
		}
	}
	return fileserver.Ref{}, nil, &fetch.NotFoundError{URLs: s.Source}
}

func (s Selection) wants(name string) (bool, error) {
	if s.MaxDepth.Set && strings.Count(name, "/") > s.MaxDepth.Value {
		return false, nil
	}
	included, includeErr := s.IncludePat.Match(name)
	excluded, excludeErr := s.ExcludePat.Match(name)
	return (included || len(s.IncludePat) == 0) && !excluded, errors.Join(includeErr, excludeErr)
}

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
