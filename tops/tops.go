// Package tops says which SLS a host gets: top files, master tops, and their merge.
//
// Start with [Open], and call [Resolver.Resolve] for each host. Package pillar
// compiles the pillar that it needs.
package tops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/standalone"
	"github.com/xssh/xssh/internal/topfile"
)

// Resolver answers for any number of hosts at once.
type Resolver struct {
	site      *site.Site
	settings  settings
	tree      *topfile.Tree
	modules   []topModule
	directory *standalone.Directory // set by Open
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

// Open reads the Salt config in a folder, such as /etc/salt: its master file or,
// without one, its minion file. Relative paths in it count from the working folder.
//
// Each file is read once, so open a new Resolver to see later edits. A target
// gains the groups and grains that the roster and the inventory give its id.
func Open(configDir string) (*Resolver, error) {
	directory, err := standalone.Open(configDir)
	if err != nil {
		return nil, err
	}
	r, err := ForSite(directory.Site)
	if err != nil {
		return nil, errors.Join(err, directory.Close())
	}
	r.directory = directory
	return r, nil
}

// Close ends any process that the Resolver started.
func (r *Resolver) Close() error { return r.site.Close() }

// ForSite checks the top settings of a site. It is for xssh's own commands; other programs use [Open].
func ForSite(s *site.Site) (*Resolver, error) {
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

// Resolve answers for one host, given its pillar. Templates run their functions on this machine.
// Any source that fails is an error: there is never a partial answer.
func (r *Resolver) Resolve(ctx context.Context, target data.Target, pillar *data.Map) (*Top, error) {
	target, err := r.directory.Complete(target)
	if err != nil {
		return nil, err
	}
	env := r.site.Env(target)
	env.Pillar = data.Clone(pillar)
	return r.ResolveIn(ctx, env, "")
}

// ResolveIn answers for the host of env, whose pillar is set. topFile replaces state_top, for state.top.
// It is for xssh's own commands; other programs use [Resolver.Resolve].
func (r *Resolver) ResolveIn(ctx context.Context, env *module.Env, topFile string) (*Top, error) {
	return r.resolve(ctx, env, topFile, false)
}

// Preview is ResolveIn for a top that is only shown. It warns of a custom module that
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
