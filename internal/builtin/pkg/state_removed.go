package pkg

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkg.removed", Removed{}, state.Uninterruptible, state.FarReaching)
	state.Register("pkg.purged", Purged{}, state.Uninterruptible, state.FarReaching)
}

// Removed keeps packages off the host; with a version, only if they are at that version. A name may have wildcards, or with pacman be that of a group.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade cache_valid_time
type Removed struct {
	selection
	IgnoreEpoch arg.Opt[bool] `arg:"ignore_epoch"` // Whether to compare versions without their epochs.
	pkgmgr.Options

	_ struct{} `inert:"refresh"`
}

// Plan implements [state.State].
func (s Removed) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, "remove")
}

// Purged keeps packages and their configuration off the host.
//
//manual:idle install_recommends only_upgrade no_recommends sysupgrade force_yes force_conf_new allow_downgrades dist_upgrade cache_valid_time
type Purged struct{ Removed }

// Plan implements [state.State].
func (s Purged) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, "purge")
}

func (s Removed) plan(ctx context.Context, env *module.Env, verb string) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	wants, purge := h.Wanted(s.selection), verb == "purge"
	p := new(state.Plan)
	targets, err := h.Removable(ctx, wants, purge, s.IgnoreEpoch)
	if err != nil || len(targets) == 0 {
		return p, err
	}
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	names := slices.Compact(pkgmgr.Names(targets))
	step := p.Add(verb+" "+list(names), func(ctx context.Context) error {
		changes, err := h.Uninstall(pkgmgr.WithWarnings(ctx, &p.Warnings), targets, purge, s.Options)
		p.Changes.Update(changes)
		return err
	})
	for _, name := range names {
		step.Predicts(name, change(join(db.Versions[name]), verb+"d"))
	}
	return p, nil
}
