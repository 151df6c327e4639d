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
)

// fleetFunctions answers the controller's own templates.
func (r *Run) fleetFunctions(id string) module.Caller {
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		switch name {
		case "mine.get":
			return r.mineGet(ctx, id, args, false)
		case "saltutil.runner":
			return r.callRunner(ctx, id, args)
		}
		return nil, errors.New(name + " can be called only from the command line")
	}
}

func (r *Run) callRunner(ctx context.Context, asker string, args arg.List) (data.Value, error) {
	var a mine.Runner
	if _, err := arg.Bind(&a, args); err != nil {
		return nil, fmt.Errorf("saltutil.runner: %w", err)
	}
	args = arg.List{Positional: a.Args, Keywords: a.Map.Copy()}
	args.Keywords.Update(a.More)
	switch {
	case r.site.Plugins.Offers(plugin.Runners, a.Name):
		return r.customRunner(ctx, asker, a.Name, args)
	case a.Name == "mine.get":
		return r.mineGet(ctx, asker, args, false)
	}
	return nil, fmt.Errorf("saltutil.runner: xssh has no master, and offers only mine.get and the runners in salt://_runners, not %s", a.Name)
}

// customRunner runs one of the tree's runners on the controller, with no host's grains or pillar.
func (r *Run) customRunner(ctx context.Context, asker, name string, args arg.List) (data.Value, error) {
	runner, err := external.RunnerOf(r.site.Config.Opts)
	if err != nil {
		return nil, err
	}
	result, err := runner.Python(ctx, r.site.Env(data.Target{ID: asker}), plugin.Runners, name, args)
	if err != nil {
		return nil, fmt.Errorf("saltutil.runner: %s: %w", name, err)
	}
	return result, nil
}
