package controller

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/builtin/mine"
	"github.com/xssh/xssh/internal/external"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/site"
)

// fleet answers the Fleet functions that the controller's own templates call.
type fleet struct {
	site *site.Site
	job  *jobRun // nil while the roster is read
}

func (f fleet) answer(asker string) module.Caller {
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		return f.call(ctx, asker, name, args)
	}
}

func (f fleet) call(ctx context.Context, asker, name string, args arg.List) (data.Value, error) {
	function := module.Lookup(name)
	switch _, isRunner := function.Defaults.(mine.Runner); {
	case isRunner:
		return f.callRunner(ctx, asker, args)
	case function.Is(module.ReadsStore):
		return f.site.Env(data.Target{ID: asker}).Call(ctx, name, args)
	case function.Is(module.HostMayCall) && f.job == nil:
		return nil, errors.New(name + " cannot be called while the roster is read")
	case function.Is(module.HostMayCall):
		return f.job.callMine(ctx, asker, name, args, false)
	case function.Command == nil:
		return nil, errors.New(name + " can be called only from the command line or an SLS template")
	}
	return nil, errors.New(name + " can be called only from the command line")
}

// runnerCall returns the function that the arguments of saltutil.runner name, and its own arguments.
func runnerCall(args arg.List) (string, arg.List, error) {
	var a mine.Runner
	if _, err := arg.Bind(&a, args); err != nil {
		return "", args, fmt.Errorf("saltutil.runner: %w", err)
	}
	args = arg.List{Positional: a.Args, Keywords: a.Map.Copy()}
	args.Keywords.Update(a.More)
	return a.Name, args, nil
}

func (f fleet) callRunner(ctx context.Context, asker string, args arg.List) (data.Value, error) {
	name, args, err := runnerCall(args)
	switch {
	case err != nil:
		return nil, err
	case f.site.Plugins.Offers(plugin.Runners, name):
		return f.customRunner(ctx, asker, name, args)
	case module.Lookup(name).Is(module.HostMayCall) && module.Lookup(name).Reach == module.Fleet:
		return f.call(ctx, asker, name, args)
	}
	return nil, fmt.Errorf("saltutil.runner: outside an orchestration it offers only mine.get and the runners in salt://_runners, not %s", name)
}

// customRunner runs one of the tree's runners on the controller, with no host's grains or pillar.
func (f fleet) customRunner(ctx context.Context, asker, name string, args arg.List) (data.Value, error) {
	commands, err := external.CommandsOf(f.site.Config.Opts)
	if err != nil {
		return nil, err
	}
	env := f.site.Env(data.Target{ID: asker})
	env.Controller = f.answer(asker)
	result, err := commands.Python(ctx, env, plugin.Runners, name, args)
	if err != nil {
		return nil, fmt.Errorf("saltutil.runner: %s: %w", name, err)
	}
	return result, nil
}
