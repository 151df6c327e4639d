package apache

import (
	"context"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	for name, k := range map[string]kind{"apache_module": modules, "apache_site": sites, "apache_conf": confs} {
		state.Register(name+".enabled", Enabled{kind: k})
		state.Register(name+".disabled", Disabled{kind: k})
	}
}

// Enabled enables a module, site or configuration file. It does not reload Apache.
type Enabled struct {
	Name string `arg:"name,required"` // Its name, with or without .load or .conf.
	kind kind
}

// Plan implements [state.State].
func (s Enabled) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	it, enabled, err := s.kind.look(ctx, env, s.Name)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case enabled && (it.onSUSE() || exists(it.path("enabled"))):
		return state.Unchanged("The %s %s is enabled", it.noun, s.Name), nil
	case !it.onSUSE() && !exists(it.path("available")) && !state.MayAppear(ctx, it.path("available")):
		return nil, state.Lacks("there is no %s %s: %s does not exist", it.noun, s.Name, it.path("available"))
	}
	p := new(state.Plan)
	p.Add("enable the "+it.noun+" "+s.Name, func(ctx context.Context) error { return it.set(ctx, true) }).Reports("old", nil).Reports("new", s.Name)
	return p, nil
}

// Disabled disables a module, site or configuration file. It does not reload Apache.
type Disabled struct {
	Name string `arg:"name,required"` // Its name, with or without .load or .conf.
	kind kind
}

// Plan implements [state.State].
func (s Disabled) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	it, enabled, err := s.kind.look(ctx, env, s.Name)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case !enabled:
		return state.Unchanged("The %s %s is disabled", it.noun, s.Name), nil
	}
	p := new(state.Plan)
	p.Add("disable the "+it.noun+" "+s.Name, func(ctx context.Context) error { return it.set(ctx, false) }).Reports("old", s.Name).Reports("new", nil)
	return p, nil
}
