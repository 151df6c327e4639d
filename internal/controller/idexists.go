package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() { module.Declare("state.id_exists", idExistsArgs{}, idExists, module.Offline) }

type idExistsArgs struct {
	IDs     arg.Words `arg:"ids,required"`    // State ids.
	Mods    arg.Words `arg:"mods,required"`   // SLS names.
	Saltenv string    `arg:"saltenv,keyword"` // The environment to take them from.

	_ struct{} `inert:"test queue" unsupported:"pillar pillarenv"`
}

// withIDExists answers state.id_exists in a host's environment, and leaves the rest to the caller that was there.
func withIDExists(env *module.Env) module.Caller {
	next := env.Controller
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		a, ok := module.Lookup(name).Defaults.(idExistsArgs)
		if !ok {
			return next(ctx, name, args)
		}
		var found bool
		_, err := arg.Bind(&a, args)
		if err == nil {
			found, err = idExists(ctx, *env, a)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return found, nil
	}
}

// askedOf marks the context in which these SLS are rendered for state.id_exists.
type askedOf struct{ saltenv, mods string }

// idExists reports whether the named SLS, with what they include, declare all the ids.
func idExists(ctx context.Context, env module.Env, a idExistsArgs) (bool, error) {
	asked := askedOf{cmp.Or(a.Saltenv, env.Saltenv, "base"), fmt.Sprint(a.Mods)}
	if ctx.Value(asked) != nil {
		return false, errors.New("an SLS cannot ask for its own ids while it is being rendered")
	}
	// What these templates change must not reach those of the run.
	env.Pillar, env.Grains = data.Clone(env.Pillar), data.Clone(env.Grains)
	high, err := compile.Load(context.WithValue(ctx, asked, true), &env, data.NewMap(asked.saltenv, []string(a.Mods)))
	if err != nil {
		return false, err
	}
	chunks, err := high.ShowLowSLS()
	if err != nil {
		return false, err
	}
	missing := slices.Clone(a.IDs)
	for _, chunk := range chunks.Items {
		missing = slices.DeleteFunc(missing, func(id string) bool { return id == chunk.(*data.Map).Text("__id__") })
	}
	return len(missing) == 0, nil
}
