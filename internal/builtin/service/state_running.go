package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("service.running", Running{})
	state.Register("service.dead", Dead{})
}

// process is the arguments of the states that start and stop a service.
type process struct {
	unit
	Enable    arg.Opt[arg.Switch] `arg:"enable"`     // Whether the service starts with the machine; by default this is left alone.
	Sig       string              `arg:"sig"`        // Without systemd: the service runs if a process matches this.
	InitDelay float64             `arg:"init_delay"` // Seconds to wait after starting or stopping it.
	Misspelt  arg.Opt[data.Value] `arg:"enabled"`    // Refused: the argument is called enable.
}

// Validate implements [state.Validator].
func (s process) Validate() error {
	if s.Misspelt.Set {
		return errors.New(`there is no argument "enabled": it is called "enable"`)
	}
	return s.unit.Validate()
}

// act adds a step that acts on the service, waits, and checks that it then runs or not.
func (s process) act(p *state.Plan, m manager, action Action) *state.Step {
	return p.Add(fmt.Sprintf("%s %s", action, s.Name), func(ctx context.Context) error {
		if err := m.Do(ctx, action, s.Name, s.Options); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Duration(s.InitDelay * float64(time.Second))):
		}
		if s.NoBlock || action != start && action != stop {
			return nil
		}
		status, err := m.Status(ctx, s.Name, s.Sig)
		if err == nil && status.Running != (action == start) {
			err = errors.New("the command succeeded, but the service's status has not changed")
		}
		return err
	})
}

func (s process) planEnable(ctx context.Context, p *state.Plan, m manager) error {
	if !s.Enable.Set {
		return nil
	}
	return s.planBoot(ctx, p, m, bool(s.Enable.Value))
}

// Running keeps a service running, and restarts it when a state that it watches has changed.
type Running struct {
	process
	Reload bool `arg:"reload"` // On a watched change, reload the service instead.
	Force  bool `arg:"force"`  // With reload, restart a service that cannot reload.

	_ struct{} `inert:"full_restart"`
}

// Plan implements [state.State].
func (s Running) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, s.Sig)
	if err != nil {
		return nil, err
	}
	if !status.Exists {
		return s.needed(env, start)
	}
	p := new(state.Plan)
	if d, ok := m.(Systemd); ok && status.Running && s.Unmask && d.Masked(s.Name, s.UnmaskRuntime) {
		// Salt reports no change for this, which lets a watch still restart the service.
		p.Add("unmask "+s.Name, func(ctx context.Context) error { return d.SetMask(ctx, s.Name, s.UnmaskRuntime, false) })
	}
	if !status.Running {
		s.act(p, m, start).Reports(s.Name, true)
	}
	return p, s.planEnable(ctx, p, m)
}

// OnWatch implements [state.Watcher].
func (s Running) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, s.Sig)
	action := restart
	switch {
	case !status.Running:
		action = start
	case s.Reload && s.Force:
		action = forceReload
	case s.Reload:
		action = reload
	}
	p := new(state.Plan)
	s.act(p, m, action).Reports(s.Name, true)
	return p, err
}

// Dead keeps a service stopped. A service that the host does not have is no fault.
type Dead struct{ process }

// Plan implements [state.State].
func (s Dead) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, s.Sig)
	switch {
	case err != nil:
		return nil, err
	case !status.Exists && env.EarlierPending:
		return s.needed(env, stop)
	case !status.Exists:
		return state.Unchanged("There is no service %s", s.Name), nil
	}
	p := new(state.Plan)
	if status.Running || status.Starting {
		s.act(p, m, stop).Reports(s.Name, false)
	}
	return p, s.planEnable(ctx, p, m)
}

// OnWatch implements [state.Watcher].
func (s Dead) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env, s.Sig)
	p := new(state.Plan)
	if status.Running || status.Starting {
		s.act(p, m, stop).Reports(s.Name, true)
	}
	return p, err
}
