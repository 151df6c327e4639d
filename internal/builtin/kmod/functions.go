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

func init() {
	module.Register("kmod.available", module.ReadsHost, struct{}{}, available)
	module.Register("kmod.check_available", module.ReadsHost, moduleArgs{}, checkAvailable)
	module.Register("kmod.is_loaded", module.ReadsHost, moduleArgs{}, isLoaded, module.Harmless)
	module.Register("kmod.mod_list", module.ReadsHost, listArgs{}, list)
	module.Register("kmod.load", module.ChangesHost, loadArgs{}, load)
	module.Register("kmod.remove", module.ChangesHost, removeArgs{Comment: true}, remove)
}

// Name is the name of a module.
type Name string

// Decode implements [arg.Decoder].
func (n *Name) Decode(v data.Value) error {
	text := data.Str(v)
	if v == nil || text == "" || text[0] == '-' || strings.ContainsAny(text, "/#;[{ \t\r\n") {
		return fmt.Errorf("must be the name of a kernel module, not %s", data.Repr(v))
	}
	*n = Name(text)
	return nil
}

// plain is how the kernel spells a name.
func plain(name string) string { return strings.ReplaceAll(name, "-", "_") }

func (n Name) among(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return plain(name) == plain(string(n)) })
}

// firstWords returns the first word of each line that is not a comment.
func firstWords(text string) (words []string) {
	for line := range strings.Lines(text) {
		if fields := strings.Fields(line); len(fields) > 0 && !strings.ContainsAny(fields[0][:1], "#;") {
			words = append(words, fields[0])
		}
	}
	return words
}

func loaded(env *module.Env) ([]string, error) {
	text, err := hostfs.ReadIfAny(env.SystemPath("/proc/modules"))
	return firstWords(text), err
}

// indexed returns the modules in one of the running kernel's indexes.
func indexed(env *module.Env, index string) ([]string, error) {
	text, err := hostfs.ReadIfAny(filepath.Join(env.SystemPath("/lib/modules"), env.Grains.Text("kernelrelease"), index))
	names := firstWords(text)
	for i, path := range names {
		name, _, _ := strings.Cut(filepath.Base(path), ".ko")
		names[i] = plain(name)
	}
	return names, err
}

func bootList(env *module.Env) string {
	if hostfs.IsDir(env.SystemPath("/run/systemd/system")) {
		return env.SystemPath("/etc/modules-load.d/salt_managed.conf")
	}
	return env.SystemPath("/etc/modules")
}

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

// available returns the modules that the running kernel has or could load.
func available(_ context.Context, env *module.Env, _ struct{}) ([]string, error) {
	builtin, errBuiltin := indexed(env, "modules.builtin")
	loadable, err := indexed(env, "modules.dep")
	return slices.Sorted(slices.Values(append(builtin, loadable...))), errors.Join(err, errBuiltin)
}

type moduleArgs struct {
	Mod Name `arg:"mod,required"` // The module.
}

// checkAvailable reports whether the running kernel has or could load a module.
func checkAvailable(ctx context.Context, env *module.Env, a moduleArgs) (bool, error) {
	names, err := available(ctx, env, struct{}{})
	return a.Mod.among(names), err
}

// isLoaded reports whether a module is loaded.
func isLoaded(_ context.Context, env *module.Env, a moduleArgs) (bool, error) {
	names, err := loaded(env)
	return a.Mod.among(names), err
}

type listArgs struct {
	OnlyPersist bool `arg:"only_persist"` // List those that are to be loaded at boot instead.
}

// list returns the loaded modules.
func list(_ context.Context, env *module.Env, a listArgs) ([]string, error) {
	path := env.SystemPath("/proc/modules")
	if a.OnlyPersist {
		path = bootList(env)
	}
	text, err := hostfs.ReadIfAny(path)
	return slices.Sorted(slices.Values(firstWords(text))), err
}

type loadArgs struct {
	moduleArgs
	Persist bool `arg:"persist"` // Do the same at every boot.
}

// load loads a module, and returns all that came with it.
func load(ctx context.Context, env *module.Env, a loadArgs) ([]data.Value, error) {
	return Change{Names: []Name{a.Mod}, Load: true, Persist: a.Persist}.do(ctx, env)
}

type removeArgs struct {
	loadArgs
	Comment bool `arg:"comment"` // Keep its line in the list for boot, as a comment.
}

// remove unloads a module, and returns all that went.
func remove(ctx context.Context, env *module.Env, a removeArgs) ([]data.Value, error) {
	return Change{Names: []Name{a.Mod}, Persist: a.Persist, Comment: a.Comment}.do(ctx, env)
}
