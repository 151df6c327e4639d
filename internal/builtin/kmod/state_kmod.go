package kmod

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("kmod.present", Present{})
	state.Register("kmod.absent", Absent{Comment: true})
}

type modules struct {
	Name    string `arg:"name,required"` // The module, unless mods is given.
	Persist bool   `arg:"persist"`       // Also keep the list of modules to load at boot in line.
	Mods    []Name `arg:"mods,keyword"`  // Several modules.
}

// Validate implements [state.Validator].
func (s modules) Validate() error {
	if err := new(Name).Decode(s.Name); err != nil && s.Mods == nil {
		return fmt.Errorf(`the argument "name" %w`, err)
	}
	return nil
}

// Edits implements [state.Editor].
func (modules) Edits(env *module.Env) []string { return []string{bootList(env)} }

func (s modules) plan(env *module.Env, change Change) (*state.Plan, error) {
	if change.Names, change.Persist = s.Mods, s.Persist; s.Mods == nil {
		change.Names = []Name{Name(s.Name)}
	}
	p, err := change.Plan(env)
	if err != nil {
		return state.Postpone(env, err)
	}
	return p, nil
}

// Present loads kernel modules.
type Present struct{ modules }

// Plan implements [state.State].
func (s Present) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, Change{Load: true})
}

// Absent unloads kernel modules.
type Absent struct {
	modules
	Comment bool `arg:"comment"` // Keep their lines in the list for boot, as comments.
}

// Plan implements [state.State].
func (s Absent) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, Change{Comment: s.Comment})
}
