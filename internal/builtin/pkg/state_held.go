package pkg

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("pkg.held", Held{}, state.Uninterruptible)
	state.Register("pkg.unheld", Unheld{}, state.Uninterruptible)
}

// Held keeps packages at the versions that they have.
//
//manual:idle version
type Held struct {
	selection
	Replace bool `arg:"replace"` // Release all other packages.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Held) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err = cmp.Or(err, checkHoldable(env, s.wants())); err != nil {
		return nil, err
	}
	p, names := new(state.Plan), Names(h.Wanted(s.selection))
	if err := planHolds(ctx, p, h, names, true, inFull); err != nil || !s.Replace {
		return p, err
	}
	held, err := h.Held(ctx)
	if err != nil {
		return nil, err
	}
	others := slices.DeleteFunc(held, func(name string) bool { return slices.Contains(names, name) })
	return p, planHolds(ctx, p, h, others, false, inFull)
}

// Unheld lets held packages change again. A name may have wildcards.
//
//manual:idle version
type Unheld struct {
	selection
	All bool `arg:"all"` // Release every held package.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s Unheld) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	h, err := Open(env)
	if err != nil {
		return nil, err
	}
	p, names := new(state.Plan), Names(h.Wanted(s.selection))
	if s.All {
		if names, err = h.Held(ctx); err != nil {
			return nil, err
		}
	}
	return p, planHolds(ctx, p, h, names, false, inFull)
}

// holdReport makes the entry in "changes" for a package, given the one that it has so far.
type holdReport func(name string, hold bool, earlier *data.Map) *data.Map

func inFull(name string, hold bool, _ *data.Map) *data.Map { return HoldReport(name, hold, true) }

func mergedWithVersions(_ string, hold bool, versions *data.Map) *data.Map {
	merged := holdChange(hold)
	for _, key := range merged.Keys() {
		merged.Set(key, strings.TrimSpace(versions.Text(key)+"\n"+merged.Text(key)))
	}
	return merged
}

func planHolds(ctx context.Context, p *state.Plan, h *host, names []string, hold bool, report holdReport) error {
	names, err := h.Unlike(ctx, names, hold)
	if err != nil || len(names) == 0 {
		return err
	}
	verb := "release"
	if hold {
		verb = "hold"
	}
	p.Add(verb+" "+list(names), func(ctx context.Context) error {
		changed, err := h.Hold(ctx, names, hold)
		for _, name := range changed {
			p.Changes.Set(name, report(name, hold, p.Changes.Map(name)))
		}
		return err
	}).Predicts(verb, names)
	return nil
}
