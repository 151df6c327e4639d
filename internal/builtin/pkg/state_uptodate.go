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

func init() { state.Register("pkg.uptodate", UpToDate{}, state.Uninterruptible, state.FarReaching) }

// UpToDate upgrades the installed packages. It fails if a package list cannot be fetched.
type UpToDate struct {
	Name    string        `arg:"name"`    // Not used.
	Refresh arg.Opt[bool] `arg:"refresh"` // Whether to update the package lists first. By default only if that has failed earlier in the run.
	Pkgs    []string      `arg:"pkgs"`    // Upgrade only these packages.
	upgrading

	// From cwd on they are for the commands of unless and onlyif, and no options of dnf.
	_ struct{} `inert:"resolve_capabilities cwd shell prepend_path timeout success_retcodes"`
}

type upgradesKey struct{}

// upgrades returns the upgrades that are waiting. At the second look, those that the upgrade
// itself brought to light, as by adding a repository, are left to the next run.
func (s UpToDate) upgrades(ctx context.Context, h *host) (map[string]string, error) {
	refresh := arg.Some(s.Refresh.Or(h.knownLists().failed))
	if err := refreshOnce(ctx, func() error { return h.refreshFully(ctx, refresh, s.Options) }); err != nil {
		return nil, err
	}
	upgrades, err := h.Upgrades(ctx, s.Options)
	if err != nil {
		return nil, err
	}
	first, err := state.Once(ctx, upgradesKey{}, func() (map[string]string, error) { return maps.Clone(upgrades), nil })
	maps.DeleteFunc(upgrades, func(name, version string) bool { return first[name] != version })
	return upgrades, err
}

// Plan implements [state.State].
func (s UpToDate) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	warnings, err := s.judgeExtra(env, s)
	if err != nil {
		return nil, err
	}
	p, err := s.plan(ctx, env)
	if p != nil {
		p.Warnings = append(p.Warnings, warnings...)
	}
	return p, err
}

func (s UpToDate) plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	upgrades, err := s.upgrades(ctx, h)
	if err != nil {
		return failUnlessMendable(env, err)
	}
	names := slices.Sorted(maps.Keys(upgrades))
	if s.Pkgs != nil {
		asked := installation{Refresh: arg.Some(false), Options: s.Options}
		in := &installer{Installed: Installed{installation: asked}, env: env, host: h}
		for _, name := range expand(h.normalizeAll(s.Pkgs), names) {
			if upgrades[name] != "" {
				in.wants = append(in.wants, Want{Name: name, Version: wantLatest})
			}
		}
		return in.plan(ctx)
	}
	p := new(state.Plan)
	db, err := h.Database(ctx)
	if err != nil || len(names) == 0 {
		return p, err
	}
	summary := fmt.Sprintf("upgrade %d packages", len(names))
	if len(names) <= 8 {
		summary = "upgrade " + list(names)
	}
	step := p.Add(summary, func(ctx context.Context) error {
		changes, err := h.upgradeAll(pkgmgr.WithWarnings(ctx, &p.Warnings), s.Options)
		p.Changes.Update(changes)
		return err
	})
	for _, name := range names {
		step.Predicts(name, change(join(db.Versions[name]), upgrades[name]))
	}
	return p, nil
}
