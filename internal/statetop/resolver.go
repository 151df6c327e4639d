// Package statetop says which SLS a host gets: top files, master tops, and their merge.
package statetop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
)

// Resolver answers for any number of hosts at once.
type Resolver struct {
	site     *site.Site
	settings settings
	tree     *topfile.Tree
	modules  []topModule
}

type settings struct {
	TopFile      string    `arg:"state_top"`
	TopSaltenv   string    `arg:"state_top_saltenv"`
	Strategy     string    `arg:"top_file_merging_strategy"`
	DefaultTop   string    `arg:"default_top"`
	EnvOrder     []string  `arg:"env_order"`
	Modules      *data.Map `arg:"master_tops"`
	ModulesFirst bool      `arg:"master_tops_first"`
}

// New checks the top settings of a site.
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

// Resolve answers for the host of env, whose pillar is set. topFile replaces state_top, for state.top.
// Any source that fails is an error: there is never a partial answer.
func (r *Resolver) Resolve(ctx context.Context, env *module.Env, topFile string) (*Top, error) {
	return r.resolve(ctx, env, topFile, false)
}

// Preview is Resolve for a top that is only shown. It warns of a custom module that
// is configured but not yet in the tree, so that the others can be tried meanwhile.
func (r *Resolver) Preview(ctx context.Context, env *module.Env) (*Top, error) {
	return r.resolve(ctx, env, "", true)
}

func (r *Resolver) resolve(ctx context.Context, env *module.Env, topFile string, preview bool) (*Top, error) {
	top, err := r.fromFiles(ctx, env, cmp.Or(topFile, r.settings.TopFile))
	faults := []error{err}
	fromModules := new(Top)
	for _, m := range r.modules {
		answer, err := m.ask(ctx, env)
		if preview && errors.As(err, new(notYetWritten)) {
			env.Log.Warn(fmt.Sprintf("this top lacks the top module %s, and no state will run until it is there: %v", m.name, err))
			continue
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("the top module %s failed for %s: %w", m.name, env.ID, err))
			continue
		}
		fromModules.extend(answer.from(origin{module: m.name}), false)
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	top.extend(fromModules, r.settings.ModulesFirst)
	return top, nil
}
