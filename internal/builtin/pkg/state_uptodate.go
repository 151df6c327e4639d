package pkg

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("pkg.uptodate", UpToDate{}, state.Uninterruptible) }

// UpToDate upgrades the installed packages.
type UpToDate struct {
	Name    string   `arg:"name"`    // Not used.
	Refresh bool     `arg:"refresh"` // Update the package lists first.
	Pkgs    []string `arg:"pkgs"`    // Upgrade only these packages.
	pkgmgr.Options

	_ struct{} `inert:"resolve_capabilities"`
}

// Plan implements [state.State].
func (s UpToDate) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	if err := h.RefreshIf(ctx, arg.Some(s.Refresh), s.Options); err != nil {
		return nil, err
	}
	db, err := h.Database(ctx)
	if err != nil {
		return nil, err
	}
	upgrades, err := h.Upgrades(ctx, s.Options)
	if err != nil {
		return nil, err
	}
	var wants []Want
	chosen := h.NormalizeAll(s.Pkgs)
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		if s.Pkgs == nil || slices.Contains(chosen, name) {
			wants = append(wants, Want{Name: name, Version: wantLatest})
		}
	}
	if s.Pkgs != nil {
		only := installation{Refresh: arg.Some(false), Options: s.Options}
		return (&installer{Installed: Installed{installation: only}, env: env, host: h}).plan(ctx, wants)
	}
	p := new(state.Plan)
	if len(wants) == 0 {
		return p, nil
	}
	step := p.Add(fmt.Sprintf("upgrade %d packages", len(wants)), func(ctx context.Context) error {
		changes, err := h.UpgradeAll(ctx, s.Options)
		p.Changes.Update(changes)
		return err
	})
	for _, w := range wants {
		step.Predicts(w.Name, Change(join(db.Versions[w.Name]), upgrades[w.Name]))
	}
	return p, nil
}
