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
	h.engine.Syntax, h.engine.Loader, h.engine.AllowUndefined = jinja.Syntax{DataTags: true}, load, true
	return h.engine.Render(ctx, template, all)
}
