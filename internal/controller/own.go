package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/roster"
)

// OwnRequest asks for SLS to be compiled for the controller itself, as an orchestration is.
type OwnRequest struct {
	Mods               []string
	Saltenv, Pillarenv string
	Test, Exclude      data.Value
	Pillar             *data.Map
	Offline            bool
	// Runners answers saltutil.runner.
	Runners module.Caller
}

// OwnRun is a run of states in which the controller is the host.
type OwnRun struct {
	Env    *module.Env
	High   *compile.High // nil if nothing could be rendered
	Chunks []state.Chunk

	run      *hostRun
	override *data.Map
}

// OwnEnv returns the environment of the controller itself, with no pillar. runners answers saltutil.runner.
func (c *Controller) OwnEnv(offline bool, runners module.Caller) (*module.Env, error) {
	_, env, err := c.ownHost(OwnRequest{Offline: offline, Runners: runners})
	return env, err
}

// ownHost returns the controller as a host, with its own grains.
func (c *Controller) ownHost(want OwnRequest) (*hostRun, *module.Env, error) {
	opts := c.site.Config.Opts
	facts, err := grains.Collect(grains.FileOf(opts))
	if err != nil {
		return nil, nil, err
	}
	facts.Update(opts.Map("grains"))
	id := c.site.ControllerID()
	target, err := c.Roster.Complete(data.Target{ID: id, Grains: facts, Saltenv: want.Saltenv, Pillarenv: want.Pillarenv})
	if err != nil {
		return nil, nil, err
	}
	h := c.unobserved(want.Offline).newHostRun(&roster.Host{ID: id})
	env := h.siteEnv(target)
	env.Orchestrates, env.Controller = true, withRunners(want.Runners, env.Controller)
	return h, env, nil
}

func withRunners(runners, next module.Caller) module.Caller {
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if _, isRunner := module.Lookup(name).Defaults.(mine.Runner); !isRunner {
			return next(ctx, name, args)
		}
		function, args, err := runnerCall(args)
		if err != nil {
			return nil, err
		}
		value, err := runners(ctx, function, args)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return value, nil
	}
}

// CompileOwn takes the controller through the stages up to compile. With an error it returns what it had got so far.
func (c *Controller) CompileOwn(ctx context.Context, want OwnRequest) (*OwnRun, error) {
	h, env, err := c.ownHost(want)
	if err != nil {
		return nil, err
	}
	own := &OwnRun{Env: env, run: h, override: want.Pillar}
	if env.Pillar, err = own.compilePillar(ctx, h.pillar); err != nil {
		return own, err
	}
	env.Opts.Set("pillar", env.Pillar)
	env.Controller = h.withOtherPillars(env.Target, scope{Pillar: want.Pillar}, env.Controller)
	env.Controller = withIDExists(env)

	asked := request{mods: want.Mods}
	asked.Test, asked.Exclude = want.Test, want.Exclude
	here := &hostEnv{sls: env, top: env, setup: &wire.Setup{Opts: new(data.Map)}}
	here.setMode(h.isDry(asked, here), arg.Opt[bool]{})
	top, err := h.resolveTop(ctx, here, asked)
	if err != nil {
		return own, err
	}
	if own.High, err = h.render(ctx, here, top, asked); own.High == nil {
		return own, err
	}
	var compileErr error
	own.Chunks, compileErr = h.compile(here, own.High, asked)
	return own, errors.Join(err, compileErr, h.refuseCiphertext(ctx, env, own.Chunks, want.Pillar))
}

func (o *OwnRun) compilePillar(ctx context.Context, compiler *pillar.Compiler) (*data.Map, error) {
	env := o.run.siteEnv(o.Env.Target)
	env.Orchestrates = true
	return pillar.CompileIn(ctx, compiler, env, data.Clone(o.override))
}

// Apply runs the states in this process. When ctx ends those under way may finish, until abort is closed.
// emit is given each event with its secrets hidden, and the tag of its chunk.
func (o *OwnRun) Apply(ctx context.Context, abort <-chan struct{}, steps engine.Steps, emit func(tag string, event outcome.Event)) error {
	working, cancel := untilAbort(state.WithStopping(ctx, ctx.Done()), abort)
	defer cancel()
	site := o.run.site
	options := engine.Options{
		Stop: ctx.Done(), Ledger: o.ledger(), Steps: steps,
		Regather: func(current *data.Map) (*data.Map, error) {
			fresh, err := o.run.OwnEnv(false, nil)
			if err != nil {
				return nil, err
			}
			merged := current.Copy()
			merged.Update(fresh.Grains)
			return merged, nil
		},
		Recompile: func(ctx context.Context, _ *data.Map) (*data.Map, error) {
			compiler, err := pillar.New(site.WithFreshPillar())
			if err != nil {
				return nil, err
			}
			return o.compilePillar(ctx, compiler)
		},
	}
	state.FinishWrites(o.Env)
	hider := newEventHider(site.Secrets)
	return engine.Run(o.Env.LogCommands(working), o.Env, o.Chunks, options, func(event outcome.Event) {
		o.run.mines.Clear() // a step may have changed the answers
		o.run.withholdHostText(event.Return)
		emit(event.Tag, hider.hide(event))
	})
}
