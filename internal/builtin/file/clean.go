package file

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Patterns is one or more globs, or regular expressions marked by E@.
type Patterns []string

// Decode implements [arg.Decoder].
func (p *Patterns) Decode(v data.Value) error {
	if !data.Truth(v) {
		return nil
	}
	return arg.Decode((*[]string)(p), v)
}

// Match reports whether any of the patterns matches a name.
func (p Patterns) Match(name string) (bool, error) {
	for _, pattern := range p {
		expression, isRegexp := strings.CutPrefix(pattern, "E@")
		if !isRegexp {
			if glob.Match(pattern, name) {
				return true, nil
			}
			continue
		}
		compiled, err := pyre.Compile(expression, 0)
		if err != nil {
			return false, err
		}
		if found, err := compiled.Search(name); found != nil || err != nil {
			return found != nil, err
		}
	}
	return false, nil
}

// cleaning is what clean deletes from a directory.
type cleaning struct {
	top   string
	names []string // from the top; none is below another
	set   map[string]bool
}

func (c *cleaning) includes(name string) bool { return c != nil && c.set[name] }

// keeping is what clean spares.
type keeping struct{ paths, trees map[string]bool }

// path spares a path and the directories above it.
func (k *keeping) path(path string) {
	for ; !k.paths[path]; path = filepath.Dir(path) {
		k.paths[path] = true
	}
}

// tree also spares all that is below the path.
func (k *keeping) tree(path string) {
	k.path(path)
	k.trees[path] = true
}

// findUnmanaged lists what is in a directory but is not copied there, not
// excluded, and not the business of a file state that the running one requires.
func findUnmanaged(ctx context.Context, env *module.Env, top string, copied *listing, excluded Patterns) (*cleaning, error) {
	kept := &keeping{map[string]bool{}, map[string]bool{}}
	if err := kept.required(ctx, env, top); err != nil {
		return nil, err
	}
	copied.keep(top, kept)
	c := &cleaning{top: top, set: map[string]bool{}}
	if kept.trees[top] {
		return c, nil
	}
	return c, hostfs.Walk(top, func(name string, _ fs.FileInfo) error {
		path := filepath.Join(top, name)
		if kept.trees[path] {
			return fs.SkipDir
		}
		if kept.paths[path] {
			return nil
		}
		if spared, err := excluded.Match(name); spared || err != nil {
			return err
		}
		c.names, c.set[name] = append(c.names, name), true
		return fs.SkipDir
	})
}

// required spares what the required file states manage.
func (k *keeping) required(ctx context.Context, env *module.Env, top string) error {
	for _, chunk := range state.RunningIn(ctx).Required() {
		path, notPath := hostfs.Absolute(chunk.Low.Text("name"))
		if notPath != nil || chunk.Low.Text("state") != "file" || !hostfs.Within(path, top) {
			continue
		}
		k.path(path)
		if chunk.Function() != "file.recurse" {
			k.tree(path)
			continue
		}
		var selection Selection
		if _, err := arg.Bind(&selection, arg.List{Keywords: chunk.Low, NullIsDefault: true}); err != nil {
			return err
		}
		theirs := *env
		theirs.Saltenv = cmp.Or(chunk.Low.Text("saltenv"), chunk.Low.Text("__env__"))
		copied, err := selection.list(ctx, &theirs)
		if err != nil {
			return err
		}
		copied.keep(path, k)
	}
	return nil
}

// plan adds the deletions. With itemized, each deleted path is also a key of the changes.
func (c *cleaning) plan(p *state.Plan, itemized bool) error {
	all, done := new(data.List), new(data.List)
	for _, name := range c.names {
		path := filepath.Join(c.top, name)
		all.Append(path)
		step := p.Add("remove "+path, func(ctx context.Context) error {
			err := hostfs.RemoveInside(ctx, c.top, name)
			if err == nil {
				done.Append(path)
				p.Changes.Set("removed", done)
			}
			return err
		}).Predicts("removed", all)
		if !itemized {
			continue
		}
		step.Reports(path, data.NewMap("removed", "Removed due to clean"))
		if info, _ := os.Lstat(path); info != nil && info.IsDir() {
			err := hostfs.Walk(path, func(below string, _ fs.FileInfo) error {
				step.Reports(filepath.Join(path, below), data.NewMap("removed", "Removed due to clean"))
				return nil
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
