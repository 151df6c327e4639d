package saltutil

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	module.Register("saltutil.sync_all", module.ChangesHost, options{}, syncAll, module.NoPillar)
	for _, kind := range named {
		module.Register("saltutil.sync_"+kind, module.ChangesHost, kindArgs{kind: kind}, syncOne, module.NoPillar)
	}
	for _, name := range []string{"refresh_pillar", "refresh_grains", "refresh_modules"} {
		module.Register("saltutil."+name, module.Pure, refreshArgs{}, refresh, module.NoPillar)
	}
}

type kindArgs struct {
	options
	kind string
}

// syncOne copies the modules of one kind to extension_modules, and lists those that were new or changed.
func syncOne(ctx context.Context, env *module.Env, a kindArgs) ([]string, error) {
	dir, err := copiesDir(env)
	if err != nil {
		return nil, err
	}
	ctx, unlock := hostfs.Lock(ctx, dir)
	defer unlock()
	p := new(state.Plan)
	changed, err := a.plan(ctx, env, p, a.kind)
	if err != nil {
		return nil, err
	}
	return changed, p.Do(ctx)
}

// syncAll copies the modules of every kind to extension_modules, and lists those that were new or changed.
func syncAll(ctx context.Context, env *module.Env, o options) (*data.Map, error) {
	all := new(data.Map)
	for _, kind := range kinds {
		names, err := syncOne(ctx, env, kindArgs{o, kind})
		if err != nil {
			return nil, err
		}
		all.Set(kind, names)
	}
	return all, nil
}

type refreshArgs struct {
	_ struct{} `inert:"wait,timeout,clean_cache,refresh_pillar,clean_pillar_cache,async"`
}

// refresh returns True: xssh keeps nothing between runs, so the next run is always fresh.
func refresh(context.Context, *module.Env, refreshArgs) (bool, error) { return true, nil }
