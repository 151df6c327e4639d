package alternatives

import (
	"context"
	"fmt"
	"os"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("alternatives.install", Install{})
	state.Register("alternatives.remove", Remove{})
	state.Register("alternatives.set", Set{})
	state.Register("alternatives.auto", Auto{})
}

// Install registers an alternative. One that is already registered keeps its priority.
type Install struct{ offer }

// Plan implements [state.State].
func (s Install) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if priority, registered := status.Priorities[s.Path]; registered {
		if priority != s.Priority {
			p.Warnings = append(p.Warnings, fmt.Sprintf("%s keeps the priority %d that it was registered with", s.Path, priority))
		}
		return p, nil
	}
	if _, err := os.Stat(s.Path); err != nil && env.Grains.Text("os_family") == "Debian" {
		return state.Postpone(env, err)
	}
	p.Add(fmt.Sprintf("register %s for %s", s.Path, s.Name), func(ctx context.Context) error {
		_, err := addChoice(ctx, env, s.offer)
		return err
	}).Reports("name", s.Name).Reports("link", s.Link).Reports("path", s.Path).Reports("priority", s.Priority)
	return p, nil
}

// Remove withdraws an alternative.
type Remove struct{ choice }

// Plan implements [state.State].
func (s Remove) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if _, registered := status.Priorities[s.Path]; registered {
		p.Add(fmt.Sprintf("withdraw %s for %s", s.Path, s.Name), func(ctx context.Context) error {
			if _, err := removeChoice(ctx, env, s.choice); err != nil {
				return err
			}
			current, err := s.Current(env)
			p.Changes.Set("path", current)
			return err
		})
	}
	return p, nil
}

// Set chooses an alternative, whatever its priority.
type Set struct{ choice }

// Plan implements [state.State].
func (s Set) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	p := new(state.Plan)
	if current, err := s.Current(env); err != nil || current == s.Path {
		return p, err
	}
	status, err := s.Status(ctx)
	if _, registered := status.Priorities[s.Path]; err == nil && !registered {
		err = state.Lacks("%s is not an alternative for %s", s.Path, s.Name)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p.Add(fmt.Sprintf("choose %s for %s", s.Path, s.Name), func(ctx context.Context) error {
		_, err := setChoice(ctx, env, s.choice)
		return err
	}).Reports("path", s.Path)
	return p, nil
}

// Auto lets priority choose the alternative.
type Auto struct{ group }

// Plan implements [state.State].
func (s Auto) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	status, err := s.Status(ctx)
	if err == nil && len(status.Priorities) == 0 {
		err = state.Lacks("there are no alternatives for %s", s.Name)
	}
	if err != nil {
		return state.Postpone(env, err)
	}
	p := new(state.Plan)
	if !status.Auto {
		p.Add("put "+s.Name+" in automatic mode", func(ctx context.Context) error {
			printed, err := autoChoice(ctx, env, s.group)
			if err == nil {
				p.Changes.Set("result", printed)
			}
			return err
		})
	}
	return p, nil
}
