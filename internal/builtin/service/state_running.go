package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("service.running", Running{}, state.Undoable)
	state.Register("service.dead", Dead{}, state.Undoable)
}

// process is the arguments of the states that start and stop a service.
type process struct {
	unit
	Enable    arg.Opt[arg.Switch] `arg:"enable"`     // Whether the service starts with the machine; by default this is left alone.
	Sig       string              `arg:"sig"`        // Without systemd: the service runs if a process matches this.
	InitDelay float64             `arg:"init_delay"` // Seconds to wait after starting or stopping it.
}

// look is unit.look for a service that is to be started or stopped.
func (s process) look(ctx context.Context, env *module.Env) (manager, Status, error) {
	m, status, err := s.unit.look(ctx, env, s.Sig)
	if _, isSystemd := unitFilesOf(m); isSystemd && isTemplate(s.Name) {
		err = fmt.Errorf("%s is a template, which cannot run: name an instance after the @", s.Name)
	}
	return m, status, err
}

// act adds a step that acts on the service, and checks that it then runs or not.
func (s process) act(p *state.Plan, m manager, action Action) *state.Step {
	step := p.Add(fmt.Sprintf("%s %s", action, s.Name), func(ctx context.Context) error {
		began := time.Now()
		err := do(ctx, m, action, s.Name, s.Sig, s.Options)
		if err == nil {
			err = clock.Sleep(ctx, clock.Seconds(s.InitDelay))
		}
		if err == nil && !s.NoBlock {
			err = s.confirm(ctx, m, action)
		}
		if err == nil {
			return nil
		}
		if action != start { // it ran before
			if status, err := m.Status(ctx, s.Name, s.Sig); err == nil && !status.Running {
				p.Changes.Set(s.Name, false)
			}
		}
		if d, ok := m.(Systemd); ok {
			if lines := d.lastLines(ctx, s.Name, began); lines != "" {
				err = fmt.Errorf("%w\nIts last log lines:\n%s", err, lines)
			}
		}
		return err
	})
	if s.NoBlock {
		step.Always() // the job may still be waiting at the second look
	}
	return step
}

// A service is watched for looks times lookInterval, since an init system calls it started before it has read its configuration.
const (
	looks        = 5
	lookInterval = 200 * time.Millisecond
)

// confirm checks that a service has stopped, or that it runs and goes on running.
func (s process) confirm(ctx context.Context, m manager, action Action) error {
	first, err := m.Status(ctx, s.Name, s.Sig)
	switch {
	case err != nil:
		return err
	case action == stop && !first.stopped():
		return errors.New("the command succeeded, but the service has not stopped")
	case action == stop || first.Idle:
		return nil
	}
	// An init script may return before its daemon has written the pid file.
	for look := 0; !first.Running && !first.Starting && first.Invocation == "" && look < looks; look++ {
		if err := clock.Sleep(ctx, lookInterval); err != nil {
			return err
		}
		if first, err = m.Status(ctx, s.Name, s.Sig); err != nil {
			return err
		}
	}
	// Some services answer a reload by ending, to be started again.
	mayRestart := action == reload || action == forceReload
	for status, look := first, 0; ; look++ {
		switch {
		case mayRestart && status.Starting && look < looks:
		case !status.Running:
			return errors.New("the command succeeded, but the service does not stay running")
		case status.Invocation != first.Invocation && !mayRestart:
			return errors.New("the command succeeded, but the service does not stay running: it has ended and was started again")
		case look == looks:
			return nil
		}
		if err := clock.Sleep(ctx, lookInterval); err != nil {
			return err
		}
		if status, err = m.Status(ctx, s.Name, s.Sig); err != nil {
			return err
		}
	}
}

func (s process) planEnable(ctx context.Context, p *state.Plan, m manager) error {
	if !s.Enable.Set {
		return nil
	}
	return s.planBoot(ctx, p, m, bool(s.Enable.Value))
}

// Running keeps a service running, and restarts it when a state that it watches has changed.
// After a start, restart or reload the service must stay running for a second.
type Running struct {
	process
	Reload bool `arg:"reload"` // On a watched change, reload the service instead.
	Force  bool `arg:"force"`  // With reload, restart a service that cannot reload.

	_ struct{} `inert:"full_restart"`
}

// Plan implements [state.State].
func (s Running) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env)
	if err != nil {
		return nil, err
	}
	if !status.Exists {
		return s.needed(env, start)
	}
	p := &state.Plan{Reacts: !status.Running}
	s.planUnmask(p, m)
	if !status.Running {
		s.act(p, m, start).Reports(s.Name, true)
	}
	return p, s.planEnable(ctx, p, m)
}

// OnWatch implements [state.Watcher].
func (s Running) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env)
	action := restart
	switch {
	case !status.Running && state.RollingBack(ctx):
		return state.Unchanged("%s is not running", s.Name), err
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
	m, status, err := s.look(ctx, env)
	switch {
	case err != nil:
		return nil, err
	case !status.Exists && env.EarlierPending:
		return s.needed(env, stop)
	case !status.Exists:
		return state.Unchanged("There is no service %s", s.Name), nil
	}
	p := &state.Plan{Reacts: !status.stopped()}
	if !status.stopped() {
		s.act(p, m, stop).Reports(s.Name, false)
	}
	return p, s.planEnable(ctx, p, m)
}

// OnWatch implements [state.Watcher].
func (s Dead) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	m, status, err := s.look(ctx, env)
	p := new(state.Plan)
	if !status.stopped() && !state.RollingBack(ctx) {
		s.act(p, m, stop).Reports(s.Name, true)
	}
	return p, err
}
