package docker

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("docker_container.run", Run{settings: settings{ClientTimeout: defaultTimeout}})
	state.Register("docker_container.stopped", Stopped{ErrorOnAbsent: true})
	state.Register("docker_container.absent", NoContainer{})
}

// Run creates a container and waits for it to exit, every time unless a condition or requisite says otherwise.
// An exit status other than 0 fails the state, unless it has failhard: False.
type Run struct {
	settings
	Background bool `arg:"bg"`      // Do not wait.
	Replace    bool `arg:"replace"` // Remove a stopped container of this name first.
	Force      bool `arg:"force"`   // With replace, remove even a running one.
}

// Plan implements [state.State].
func (s Run) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, old, err := look(ctx, env, s.ClientTimeout, containers, s.Name)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case old != nil && !s.Replace:
		return state.PendingIf(env.EarlierPending, fmt.Errorf("the container %s exists; replace: True would remove it first", s.Name))
	case old != nil && stateOf(old) != stopped && !s.Force:
		return state.PendingIf(env.EarlierPending, fmt.Errorf("the container %s is running; force: True would remove it all the same", s.Name))
	}
	removeAfter := s.AutoRemove && !s.Background
	s.AutoRemove = s.AutoRemove && s.Background // or its output and status would go with it
	b, err := s.blueprint(ctx, e)
	if err != nil {
		return state.Postpone(env, err)
	}
	p := &state.Plan{Reacts: true}
	if b.image == nil {
		p.Add("pull "+s.Image, func(ctx context.Context) (err error) {
			if _, err = e.pull(ctx, s.Image); err == nil {
				b.image, err = e.need(ctx, images, s.Image)
			}
			return err
		}).Always()
	}
	if old != nil {
		p.Add("remove the old container "+s.Name, func(ctx context.Context) error {
			return e.remove(ctx, old, s.Force, false)
		}).Always().Reports("Replaces", []string{old.Text("Id")})
	}
	p.Add("run the container "+s.Name, func(ctx context.Context) error {
		id, warnings, err := b.create(ctx, s.Name)
		if err != nil {
			return err
		}
		p.Changes.Update(data.NewMap("Id", id, "Warnings", warnings, "Name", s.Name))
		if err = s.run(ctx, e, id, p); removeAfter {
			err = errors.Join(err, e.discard(ctx, id))
		}
		return err
	}).Always().Predicts("Name", s.Name)
	return p, nil
}

func (s Run) run(ctx context.Context, e *engine, id string, p *state.Plan) error {
	start := time.Now()
	defer func() { p.Changes.Set("Time_Elapsed", time.Since(start).Seconds()) }()
	if err := e.act(ctx, id, "start", arg.Opt[int]{}); err != nil || s.Background {
		return err
	}
	answer, err := e.patient().call(ctx, "POST /containers/"+id+"/wait", nil, nil)
	if err != nil {
		return err
	}
	container := data.NewMap("Id", id, "Config", data.NewMap("Tty", s.TTY))
	output, err := e.logs(ctx, container, url.Values{"stdout": {"1"}, "stderr": {"1"}})
	if err != nil {
		p.Warnings = append(p.Warnings, "cannot read the container's output: "+err.Error())
	}
	status := asMap(answer).Get("StatusCode")
	p.Changes.Update(data.NewMap("Logs", output, "ExitCode", status))
	if status != int64(0) && state.RunningIn(ctx).Chunk.Low.Get("failhard") != false {
		return fmt.Errorf("it exited with the status %v", status)
	}
	return nil
}

// OnWatch implements [state.Watcher].
func (s Run) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.Plan(ctx, env)
}

// Stopped keeps containers stopped.
type Stopped struct {
	Name            string       `arg:"name,required"`    // The container.
	Containers      []string     `arg:"containers"`       // Several containers, in place of name.
	ShutdownTimeout arg.Opt[int] `arg:"shutdown_timeout"` // The seconds that each gets to stop; its stop_timeout unless given.
	Unpause         bool         `arg:"unpause"`          // Also stop a paused container, which is otherwise a failure.
	ErrorOnAbsent   bool         `arg:"error_on_absent"`  // False takes a container that does not exist as stopped.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Stopped) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, err := connect(ctx, env, defaultTimeout)
	if err != nil {
		return state.Postpone(env, err)
	}
	if s.Containers == nil {
		s.Containers = []string{s.Name}
	}
	p := &state.Plan{Reacts: true}
	for _, name := range s.Containers {
		have, err := e.find(ctx, containers, name)
		// One with auto_remove is gone once it has been stopped, which the second look must not take amiss.
		existed, _ := state.Once(ctx, "existed "+name, func() (bool, error) { return have != nil, nil })
		switch now := stateOf(have); {
		case err != nil:
			return nil, err
		case !existed && s.ErrorOnAbsent:
			return state.Postpone(env, state.Lacks("there is no container %s", name))
		case now == paused && !s.Unpause:
			return nil, fmt.Errorf("the container %s is paused; unpause: True would stop it all the same", name)
		case now != stopped:
			p.Add("stop "+name, func(ctx context.Context) error { return e.stop(ctx, have, s.ShutdownTimeout) }).Reports(name, transition(now, stopped, true))
		}
	}
	return p, nil
}

// OnWatch implements [state.Watcher].
func (s Stopped) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.Plan(ctx, env)
}

func transition(old, now string, result bool) *data.Map {
	return data.NewMap("result", result, "state", oldNew(old, now))
}

// NoContainer removes a container. Its volumes stay.
type NoContainer struct {
	Name  string `arg:"name,required"` // The container.
	Force bool   `arg:"force"`         // Kill it if it is running, which is otherwise a failure.
}

// Plan implements [state.State].
func (s NoContainer) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	e, have, err := look(ctx, env, defaultTimeout, containers, s.Name)
	switch {
	case err != nil:
		return state.Postpone(env, err)
	case have == nil:
		return state.Unchanged("There is no container %s", s.Name), nil
	case stateOf(have) != stopped && !s.Force:
		return state.PendingIf(env.EarlierPending, fmt.Errorf("the container %s is running; force: True would remove it all the same", s.Name))
	}
	p := new(state.Plan)
	p.Add("remove the container "+s.Name, func(ctx context.Context) error {
		return e.remove(ctx, have, s.Force, false)
	}).Reports("removed", []string{have.Text("Id")})
	return p, nil
}
