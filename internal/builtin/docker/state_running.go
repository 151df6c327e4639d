package docker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("docker_container.running", Running{settings: settings{ClientTimeout: defaultTimeout}, WatchAction: "force", Start: true})
}

// Running keeps a container running. It replaces the container if its image or settings differ, but changes its networks in place.
// The old container is stopped only once the new one has been created.
type Running struct {
	settings
	Force           bool         `arg:"force"`            // Replace it on every run.
	WatchAction     string       `arg:"watch_action"`     // What a watched change does: force replaces it, and a signal such as SIGHUP is sent to it.
	Start           bool         `arg:"start"`            // False starts it only when it is first created.
	ShutdownTimeout arg.Opt[int] `arg:"shutdown_timeout"` // The seconds that the old container gets to stop; its stop_timeout unless given.
}

// Plan implements [state.State].
func (s Running) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, s.ClientTimeout, containers, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	b, err := s.blueprint(ctx, e)
	if err != nil {
		return state.Postpone(env, err)
	}
	if b.image == nil {
		return s.planPull(env, e, have), nil
	}
	p := &state.Plan{Reacts: true}
	if have == nil {
		s.addReplacement(p, b, nil, "create the container "+s.Name)
		return p, nil
	}
	changes, names := b.differences(have)
	summary := "replace the container " + s.Name
	switch old, now := have.Text("Image"), b.image.Text("Id"); {
	case shorten(old) != shorten(now):
		s.addReplacement(p, b, have, summary+", for its new image").Reports("image", oldNew(old, now))
	case len(names) > 0:
		s.addReplacement(p, b, have, summary+", to change "+strings.Join(names, ", ")).Reports("container", changes)
	case s.Force:
		s.addReplacement(p, b, have, summary).Predicts("forced_update", true)
	default:
		return s.planInPlace(ctx, e, have)
	}
	return p, nil
}

// planPull leaves all else to be planned once the image is there.
func (s Running) planPull(env *module.Env, e *engine, have *data.Map) *state.Plan {
	p := &state.Plan{Reacts: true}
	s.repeating(p.Add("pull "+s.Image, func(ctx context.Context) error {
		pulled, err := e.pull(ctx, s.Image)
		if err == nil {
			p.Changes.Set("image", pulled)
			_, err = e.need(ctx, images, s.Image)
		}
		return err
	})).Predicts("image", oldNew(have.Get("Image"), s.Image))
	s.repeating(p.Add("run the container "+s.Name+" from it", func(ctx context.Context) error {
		rest, err := s.Plan(ctx, env)
		if err != nil {
			return err
		}
		result := rest.Apply(ctx)
		p.Changes.Update(result.Changes)
		if p.Warnings, p.Reacts = result.Warnings, result.Reacted; result.Outcome == state.Failed {
			return errors.New(result.Comment)
		}
		return nil
	}))
	return p
}

func (s Running) repeating(step *state.Step) *state.Step {
	if s.Force {
		step.Always()
	}
	return step
}

// addReplacement adds the steps that create and start the container, in the place of old if that is not nil. It returns the first.
func (s Running) addReplacement(p *state.Plan, b blueprint, old *data.Map, summary string) *state.Step {
	var before data.Value
	if old != nil {
		before = stateOf(old)
	}
	step := s.repeating(p.Add(summary, func(ctx context.Context) error { return s.replace(ctx, p, b, old) }))
	if old != nil {
		step.Predicts("container_id", data.NewMap("removed", []string{old.Text("Id")}))
	}
	if old == nil || s.Start {
		s.addStart(p, b.engine, "start", before)
	} else if before != stopped {
		step.Reports("state", oldNew(before, stopped))
	}
	return step
}

func (s Running) replace(ctx context.Context, p *state.Plan, b blueprint, old *data.Map) error {
	e, name := b.engine, s.Name
	if old != nil {
		name += "-xssh-new"
		if left, err := e.find(ctx, containers, name); err != nil {
			return err
		} else if left.Map("State").Text("Status") == "created" { // by a run that was killed
			if err := e.discard(ctx, left.Text("Id")); err != nil {
				return err
			}
		}
	}
	id, warnings, err := b.create(ctx, name)
	if err != nil {
		return err
	}
	p.Warnings = append(p.Warnings, warnings...)
	if old == nil {
		if joined := s.Networks.describe(); joined.Len() > 0 {
			p.Changes.Set("container", data.NewMap("Networks", joined))
		}
		p.Changes.Set("container_id", data.NewMap("added", id))
		return nil
	}
	if err = e.stop(ctx, old, s.ShutdownTimeout); err == nil {
		err = e.remove(ctx, old, false, false)
	}
	if err != nil {
		return errors.Join(err, e.discard(ctx, id))
	}
	p.Changes.Set("container_id", data.NewMap("removed", []string{old.Text("Id")}, "added", id))
	return e.do(ctx, "POST /containers/"+id+"/rename", url.Values{"name": {s.Name}}, nil)
}

// addStart adds a step that checks its own work, since a reaction to watch gets no second look.
func (s Running) addStart(p *state.Plan, e *engine, action string, before data.Value) {
	step := s.repeating(p.Add(action+" "+s.Name, func(ctx context.Context) error {
		if err := e.act(ctx, s.Name, action, arg.Opt[int]{}); err != nil {
			return err
		}
		now, err := e.find(ctx, containers, s.Name)
		switch {
		case err != nil:
			return err
		case s.Start && !isUp(now):
			return fmt.Errorf("it exited at once, with the status %v", now.Map("State").Get("ExitCode"))
		case isUp(now) && s.Networks != nil && len(s.Networks) == 0: // Docker starts a container that has none on its bridge
			return s.setEndpoints(ctx, e, now)
		}
		return nil
	}))
	if before != running {
		step.Reports("state", oldNew(before, running))
	}
}

func (s Running) planInPlace(ctx context.Context, e *engine, have *data.Map) (*state.Plan, error) {
	p := new(state.Plan)
	if err := s.planEndpoints(ctx, e, have, s.Start, p); err != nil {
		return nil, err
	}
	switch now := stateOf(have); {
	case !s.Start || isUp(have):
	case now == paused:
		return nil, fmt.Errorf("the container %s is paused", s.Name)
	case now == running:
		p.Reacts = true
		s.addStart(p, e, "restart", "restarting")
	default:
		p.Reacts = true
		s.addStart(p, e, "start", now)
	}
	return p, nil
}

// OnWatch implements [state.Watcher].
func (s Running) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	s.Force = s.WatchAction == "force"
	p, err := s.Plan(ctx, env)
	if err != nil || p.Reacts {
		return p, err
	}
	e, have, err := look(ctx, env, s.ClientTimeout, containers, s.Name)
	if err != nil {
		return state.Postpone(env, err)
	}
	if stateOf(have) == running {
		p.Add("send "+s.WatchAction+" to "+s.Name, func(ctx context.Context) error {
			return e.signal(ctx, have.Text("Id"), s.WatchAction)
		}).Reports("signal", s.WatchAction)
	}
	return p, nil
}
