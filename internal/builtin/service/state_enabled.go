package service

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("service.enabled", Enabled{}, state.Undoable)
	state.Register("service.disabled", Disabled{}, state.Undoable)
}

// unit is the arguments that name a service and say how to act on it.
type unit struct {
	Name string `arg:"name,required"` // The service.
	Options

	_ struct{} `unsupported:"beacon"`
}

// Validate implements [state.Validator].
func (s unit) Validate() error { return checkName(s.Name) }

func (s unit) look(ctx context.Context, env *module.Env, sig string) (manager, Status, error) {
	m, err := Open(env)
	if err != nil {
		return nil, Status{}, err
	}
	status, err := m.Status(ctx, s.Name, sig)
	return m, status, err
}

// needed is the plan for a service that the host lacks. In a dry run, an earlier state may be about to install it.
func (s unit) needed(env *module.Env, action Action) (*state.Plan, error) {
	missing := fmt.Errorf("the host has no service %s", s.Name)
	if !env.Test {
		return nil, missing
	}
	p := &state.Plan{Reacts: true}
	p.Add(fmt.Sprintf("%s %s, if an earlier state installs it", action, s.Name), func(context.Context) error { return missing })
	return p, nil
}

func (s unit) planUnmask(p *state.Plan, m manager) {
	d, ok := unitFilesOf(m)
	if !ok {
		return
	}
	for _, runtime := range d.masksToLift(s.Name, s.Options) {
		mask{Name: s.Name, Runtime: runtime}.addStep(p, d, false)
	}
}

func (s unit) planBoot(ctx context.Context, p *state.Plan, m manager, enabled bool) error {
	action, wanted := disable, bootDisabled
	if enabled {
		action, wanted = enable, bootEnabled
	} else {
		s.spared = func(other string) bool { return other != unitName(s.Name) && isDeclaredEnabled(ctx, other) }
	}
	if boot, err := m.Boot(ctx, s.Name, s.Options); err != nil || boot == wanted || boot == bootStatic {
		return err
	}
	p.Add(fmt.Sprintf("%s %s", action, s.Name), func(ctx context.Context) error {
		if err := do(ctx, m, action, s.Name, "", s.Options); err != nil {
			return err
		}
		boot, err := m.Boot(ctx, s.Name, s.Options)
		if err == nil && boot != wanted && boot != bootStatic {
			err = errors.New("the command succeeded, but had no effect")
		}
		return err
	}).Reports(s.Name, true)
	return nil
}

// isDeclaredEnabled reports whether a state of this run enables a unit.
func isDeclaredEnabled(ctx context.Context, unit string) bool {
	return slices.ContainsFunc(state.Declared(ctx), func(c state.Chunk) bool {
		return c.Low.Text("state") == "service" && unitName(c.Low.Text("name")) == unit && (c.Low.Text("fun") == "enabled" || data.Truth(c.Low.Get("enable")))
	})
}

// Enabled makes a service start with the machine.
//
//manual:idle no_block
type Enabled struct{ unit }

// Plan implements [state.State].
func (s Enabled) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, "")
	if err != nil {
		return nil, err
	}
	if !status.Exists {
		return s.needed(env, enable)
	}
	p := new(state.Plan)
	s.planUnmask(p, m)
	return p, s.planBoot(ctx, p, m, true)
}

// Disabled keeps a service from starting with the machine. A service that the host does not have is no fault.
//
//manual:idle no_block unmask unmask_runtime
type Disabled struct{ unit }

// Plan implements [state.State].
func (s Disabled) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, "")
	if err != nil || !status.Exists {
		return state.Unchanged("There is no service %s", s.Name), err
	}
	p := new(state.Plan)
	return p, s.planBoot(ctx, p, m, false)
}
