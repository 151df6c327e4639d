package tops

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
)

// This file is for xssh's controller. It takes internal types, and is outside the promise of compatibility.

// New checks the top settings of a site. It is for xssh's own use.
func New(s *site.Site) (*Resolver, error) {
	r := &Resolver{site: s, tree: topfile.NewTree(s, s.Files)}
	if err := s.Config.Decode(&r.settings); err != nil {
		return nil, err
	}
	if !data.Truth(s.Config.Opts.Get("state_top_saltenv")) {
		r.settings.TopSaltenv = ""
	}
	switch r.settings.Strategy {
	case mergeOwn, mergeSame, mergeAll:
	default:
		return nil, diag.Errorf(s.Config.Pos("top_file_merging_strategy"),
			"there is no top_file_merging_strategy %q; choose merge, same or merge_all", r.settings.Strategy)
	}
	var err error
	r.modules, err = loadModules(s, r.settings.Modules)
	return r, err
}

// ResolveIn returns the SLS names of each saltenv for the host of env, whose pillar is set.
// topFile replaces state_top, for state.top. It is for xssh's own use.
func ResolveIn(ctx context.Context, r *Resolver, env *module.Env, topFile string, leniency topfile.Leniency) (*data.Map, error) {
	top, err := r.resolve(ctx, env, topFile, leniency)
	if err != nil {
		return nil, err
	}
	return top.Matches(), nil
}

// Preview returns what state.show_top and state.explain_top print. It only warns of a broken target, and of a
// custom module that is configured but not yet in the tree, so that the rest can be tried meanwhile. It is for xssh's own use.
func Preview(ctx context.Context, r *Resolver, env *module.Env) (matches, explanation *data.Map, err error) {
	top, err := r.resolve(ctx, env, "", topfile.PassBroken)
	if err != nil {
		return nil, nil, err
	}
	return top.Matches(), top.Explain(), nil
}
