package controller

import (
	"context"
	"errors"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/thin"
)

// hostEnv is a host as its templates and its runner see it.
type hostEnv struct {
	sls   *module.Env // for SLS files and functions
	top   *module.Env // for the top, with the master's options
	setup *wire.Setup // for the runner

	reloadPillar func(ctx context.Context, grains *data.Map) (pillar *data.Map, secrets []string, err error)
	readAhead    sync.Map // the stores' answers that the host may ask for
}

// siteEnv returns a fresh environment for a host, whose functions run on the controller.
func (r *jobRun) siteEnv(target data.Target) *module.Env {
	env := r.site.Env(target)
	env.Controller = fleet{r.site, r}.answer(target.ID)
	return env
}

func (h *hostRun) buildEnv(target data.Target, pillar *data.Map, s scope) *hostEnv {
	top := h.siteEnv(target)
	top.Pillar, top.Host, top.Controller = pillar, h.withoutPlaceholders(h.callHost), h.withOtherPillars(target, s, h.thenForgetAnswers(top.Controller))

	setup := h.runnerSetup(h.host, target, pillar)
	setup.Opts.Set("saltenv", top.Opts.Get("saltenv"))
	setup.Opts.Set("pillarenv", top.Opts.Get("pillarenv"))

	sls := *top
	sls.Opts = renderOpts(top.Opts, setup.Opts, h.host.MinionOpts())
	sls.Opts.Set("pillar", pillar)
	sls.Controller = withIDExists(&sls)

	env := &hostEnv{sls: &sls, top: top, setup: setup}
	env.reloadPillar = func(ctx context.Context, grains *data.Map) (*data.Map, []string, error) {
		reloaded, err := h.reloadPillar(ctx, env.sls, target, grains, s.Pillar)
		return reloaded, h.secretsIn(reloaded), err
	}
	env.setMode(setup.Test, arg.Opt[bool]{})
	return env
}

// setMode says to the templates and the runner alike whether the run is dry, and perhaps whether to fail hard.
func (e *hostEnv) setMode(dry bool, failhard arg.Opt[bool]) {
	e.sls.Test, e.top.Test, e.setup.Test = dry, dry, dry
	for _, opts := range []*data.Map{e.sls.Opts, e.top.Opts, e.setup.Opts} {
		if opts.Set("test", dry); failhard.Set {
			opts.Set("failhard", failhard.Value)
		}
	}
}

// withOtherPillars lets a host's SLS files read its pillar of another environment, and leaves the rest to next.
func (h *hostRun) withOtherPillars(target data.Target, s scope, next module.Caller) module.Caller {
	var others memo.Table
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if function := module.Lookup(name); !function.Is(module.OtherPillar) {
			return next(ctx, name, args)
		}
		other := target
		other.Pillarenv = args.Keywords.Text("pillarenv")
		return memo.Get(&others, other.Pillarenv, func() (data.Value, error) {
			return pillar.CompileIn(ctx, h.pillar, h.siteEnv(other), data.Clone(s.Pillar))
		})
	}
}

func (c *Controller) runnerSetup(host *roster.Host, target data.Target, pillar *data.Map) *wire.Setup {
	target.Grains = host.Grains()
	opts := c.hostOpts(host)
	return &wire.Setup{Target: target, Pillar: pillar, Opts: opts, Test: data.Truth(opts.Get("test"))}
}

// configureRunner gives the runner the host's environment, so that functions called while rendering have it too.
func (h *hostRun) configureRunner(env *hostEnv) error {
	if h.conn == nil {
		return nil
	}
	grains := h.conn.custom.Copy()
	grains.Update(env.setup.Target.Grains)
	env.setup.Target.Grains = grains
	services := h.services(h.host)
	services.Pillar, services.Call = env.reloadPillar, h.withStoreAnswers(env, services.Call)
	services.Files = h.foresight.watch(services.Files)
	h.plan.watch(env.setup, &services)
	return thin.Configure(h.conn.session, env.setup, services)
}

func (r *jobRun) services(host *roster.Host) wire.Services {
	return wire.Services{Files: r.hostFiles(), Library: r.site.Salt.Lend(), Call: func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if module.Lookup(name).Is(module.ReadsStore) {
			return nil, errNotReadAhead
		}
		return r.callMine(ctx, host.ID, name, args, true)
	}}
}

// reloadPillar answers reload_pillar. It reads the pillar's files anew, since a state may have written one.
// The host is not told why it failed, as that may quote a file that holds other hosts' secrets.
func (h *hostRun) reloadPillar(ctx context.Context, env *module.Env, target data.Target, reported, override *data.Map) (*data.Map, error) {
	grains := h.conn.grains()
	grains.Update(reported)
	target.Grains = h.host.Target(grains).Grains
	compiler, err := pillar.New(h.site.WithFreshPillar())
	var reloaded *data.Map
	if err == nil {
		reloaded, err = pillar.CompileIn(ctx, compiler, h.siteEnv(target), data.Clone(override))
	}
	if err == nil {
		current := *env
		current.Target, current.Pillar = target, reloaded
		err = h.refuseCiphertext(ctx, &current, nil, override)
	}
	if err != nil {
		h.site.Log.Error("reload_pillar: "+err.Error(), "host", h.host.ID)
		return nil, errors.New("the pillar did not compile; the controller's log says why")
	}
	return reloaded, nil
}

func (c *Controller) hostFiles() fileserver.Files {
	if c.site.Config.Masterless {
		return c.site.Files
	}
	return c.site.HostFiles
}
