package render

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// Plain renders a template as the stack and saltclass modules do: with Jinja's
// default settings, and with __salt__, __grains__ and __opts__ beside vars.
func Plain(ctx context.Context, env *module.Env, template jinja.Source, vars *data.Map, load jinja.Loader) (*jinja.Result, error) {
	ctx, _ = module.TrackFailure(ctx)
	h := newHost(ctx, env)
	all := data.NewMap("__salt__", &functions{host: h}, "__grains__", env.Grains)
	all.SetLazy("__opts__", func() data.Value { return h.own().Opts })
	all.Update(vars)
	engine := jinja.Engine{Syntax: jinja.Syntax{DataTags: true}, Library: library(), Host: h, Loader: load, AllowUndefined: true}
	return engine.Render(ctx, template, all)
}
