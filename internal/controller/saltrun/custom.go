package saltrun

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
)

// custom returns a function of the tree's _runners.
func custom(plugins *plugin.Host, name string) *Function {
	return &Function{Name: name, bind: func(args arg.List) (Call, error) {
		for key, value := range args.Keywords.All() {
			if keyword := data.Str(key); module.AsksForDryRun(keyword, value) && !controller.PythonReads(plugins.Sources(plugin.Runners), name, keyword) {
				return nil, module.NoDryRun(keyword)
			}
		}
		return func(ctx context.Context, env *Env) (data.Value, error) { return callCustom(ctx, env, name, args) }, nil
	}}
}

func callCustom(ctx context.Context, env *Env, name string, args arg.List) (data.Value, error) {
	c, err := env.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	own, err := c.OwnEnv(env.Offline, env.Ask)
	if err != nil {
		return nil, err
	}
	defer env.Fleet.Outdate()
	ctx, failed := module.TrackFailure(ctx)
	value, err := env.Site.Plugins.Run(ctx, own, plugin.Runners, name, args)
	if result, _ := value.(*data.Map); err == nil && (failed() || tellsOfFailure(result)) {
		err = ErrFailed
	}
	return value, err
}

// tellsOfFailure knows the keys by which salt-run and Salt's steps judge a runner's result.
func tellsOfFailure(result *data.Map) bool {
	return result.Has("Error") || data.Truth(result.Get("retcode")) || data.Truth(result.Get("exit_code"))
}

// Ask calls a function for a template or for Python. Those get its value even if that tells of a failure, as in Salt.
func (e *Env) Ask(ctx context.Context, name string, args arg.List) (data.Value, error) {
	value, err := e.Call(ctx, name, name, args)
	if errors.Is(err, ErrFailed) {
		err = nil
	}
	return value, err
}

// deepestCall ends functions that call themselves.
const deepestCall = 16

// Call calls a function on behalf of a step.
func (e *Env) Call(ctx context.Context, step, name string, args arg.List) (data.Value, error) {
	function, err := e.Find(name)
	if err != nil {
		return nil, err
	}
	call, err := function.Bind(args)
	if err != nil {
		return nil, err
	}
	inner, err := e.Inside(step)
	if err != nil {
		return nil, err
	}
	return call(ctx, inner)
}

// Inside returns the Env for what a step calls.
func (e *Env) Inside(step string) (*Env, error) {
	if len(e.Within) == deepestCall {
		return nil, fmt.Errorf("runner functions may call one another only %d deep: does %s call itself?", deepestCall, step)
	}
	inner := *e
	inner.Within = append(slices.Clip(e.Within), step)
	return &inner, nil
}
