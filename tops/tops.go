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
	"github.com/xssh/xssh/internal/external/custom"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/topfile"
	"github.com/xssh/xssh/roster"
)

// Resolver answers for any number of hosts, and is safe for concurrent use.
// It reads each file once, so open a new one to see later edits.
type Resolver struct {
	site     *site.Site
	roster   *roster.Roster // nil for the controller, which brings complete targets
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

// Environment is what a host gets from one saltenv.
type Environment struct {
	Saltenv string
	States  []string // SLS names, in order; globs are not expanded
}

// Open reads the Salt config in a folder, such as /etc/salt, as xssh -c does; or as
// xssh --local does, if the folder has a minion config and no master config.
//
// It reads no Saltfile. Relative paths in the config count from the working folder,
// and warnings go to the default logger of [log/slog].
func Open(ctx context.Context, configDir string) (*Resolver, error) {
	opened, err := site.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	hosts, s, err := roster.Read(ctx, opened)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	r, err := New(s)
	if err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	r.roster = hosts
	return r, nil
}

// Resolve returns a host's environments in the order in which they run, given its pillar.
// Any source that fails is an error: there is never a partial answer.
//
// The target needs an id, and gains the groups, grains and environments that the roster
// and the config give that id. Templates run their functions on this machine.
func (r *Resolver) Resolve(ctx context.Context, target data.Target, pillar *data.Map) ([]Environment, error) {
	target, err := r.roster.Complete(target)
	if err != nil {
		return nil, err
	}
	env := r.site.Env(target)
	env.Pillar = data.Clone(pillar.Copy())
	top, err := r.resolve(ctx, env, "", topfile.Strict)
	if err != nil {
		return nil, err
	}
	var environments []Environment
	for _, saltenv := range top.Saltenvs() {
		environments = append(environments, Environment{saltenv, top.States(saltenv)})
	}
	return environments, nil
}

// resolve merges the top files with the top modules. A preview passes over a custom module that is not written yet.
func (r *Resolver) resolve(ctx context.Context, env *module.Env, topFile string, leniency topfile.Leniency) (*assignments, error) {
	top, err := r.fromFiles(ctx, env, cmp.Or(topFile, r.settings.TopFile), leniency)
	errs := []error{err}
	fromModules := new(assignments)
	for _, m := range r.modules {
		answer, err := m.ask(ctx, env)
		if leniency == topfile.PassBroken && errors.As(err, new(custom.NotYetWritten)) {
			env.Log.Warn(fmt.Sprintf("the top module %s is left out here, and no state will run until it exists: %v", m.name, err))
			continue
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the top module %s failed for %s: %w", m.name, env.ID, err))
			continue
		}
		fromModules.extend(answer, false)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	top.extend(fromModules, r.settings.ModulesFirst)
	return top, nil
}

// Close ends any process that the Resolver started.
func (r *Resolver) Close() error { return r.site.Close() }
