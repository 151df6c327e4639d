package kmod

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Change is modules to load or unload.
type Change struct {
	Names   []Name
	Load    bool
	Persist bool
	Comment bool // keep the line of an unloaded module, as a comment
}

// Plan returns the steps. They report each module that comes or goes, dependencies too.
func (c Change) Plan(env *module.Env) (*state.Plan, error) {
	running, err := loaded(env)
	builtin, errBuiltin := indexed(env, "modules.builtin")
	loadable, errLoadable := indexed(env, "modules.dep")
	if err := errors.Join(err, errBuiltin, errLoadable); err != nil {
		return nil, err
	}
	verb, program, done := "unload", "rmmod", "removed"
	if c.Load {
		verb, program, done = "load", "modprobe", "loaded"
	}
	p := new(state.Plan)
	for _, name := range c.Names {
		switch {
		case name.among(builtin) && !c.Load:
			return nil, fmt.Errorf("%s is built into the kernel", name)
		case name.among(builtin), name.among(running) == c.Load:
			continue
		case c.Load && !name.among(loadable):
			return nil, state.Lacks("the kernel has no module %s", name)
		}
		p.Add(fmt.Sprintf("%s %s", verb, name), func(ctx context.Context) error {
			before, err := loaded(env)
			if err != nil || name.among(before) == c.Load {
				return err
			}
			// A module that fails to load may leave those that it depends on.
			_, runErr := shell.Output(ctx, program, string(name))
			after, err := loaded(env)
			if err != nil {
				return cmp.Or(runErr, err)
			}
			for _, other := range slices.Concat(before, after) {
				if slices.Contains(before, other) != slices.Contains(after, other) {
					p.Changes.Set(other, done)
				}
			}
			if runErr == nil && name.among(after) != c.Load {
				return errors.New(program + " succeeded, but had no effect")
			}
			return runErr
		}).Predicts(string(name), done)
	}
	if !c.Persist {
		return p, nil
	}
	return p, c.planBootList(env, p, done)
}

func (c Change) planBootList(env *module.Env, p *state.Plan, done string) error {
	path := bootList(env)
	before, err := hostfs.ReadIfAny(path)
	after := before
	wrong := slices.DeleteFunc(slices.Clone(c.Names), func(name Name) bool { return name.among(firstWords(before)) == c.Load })
	if err != nil || len(wrong) == 0 {
		return err
	}
	step := p.Add("write "+path, func(ctx context.Context) error {
		if err := hostfs.MkdirAll(ctx, filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return hostfs.WriteText(ctx, path, after)
	})
	for _, name := range wrong {
		step.Reports(string(name), done)
		if c.Load {
			after = textedit.Enable(after, string(name))
		} else {
			after = c.without(after, name)
		}
	}
	step.Predicts("diff", textdiff.Unified(before, after))
	return nil
}

func (c Change) without(text string, name Name) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !name.among(firstWords(line)) {
			kept.WriteString(line)
		} else if c.Comment {
			kept.WriteString("#" + line)
		}
	}
	return kept.String()
}

func (c Change) do(ctx context.Context, env *module.Env) ([]data.Value, error) {
	ctx, unlock := hostfs.Lock(ctx, bootList(env))
	defer unlock()
	p, err := c.Plan(env)
	if err != nil {
		return nil, err
	}
	result := p.Apply(ctx)
	if result.Outcome == state.Failed {
		return nil, errors.New(result.Comment)
	}
	return result.Changes.Keys(), nil
}
