// Package tops says which SLS a host gets: top files, master tops, and their merge.
//
// Start with [Open], and call [Resolver.Resolve] for each host. Package pillar
// compiles the pillar that it needs.
package tops

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/standalone"
	"github.com/xssh/xssh/internal/statetop"
)

// Resolver answers for any number of hosts, and is safe for concurrent use.
// It reads each file once, so open a new one to see later edits.
type Resolver struct {
	directory *standalone.Directory
	resolver  *statetop.Resolver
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
	directory, err := standalone.Open(ctx, configDir)
	if err != nil {
		return nil, err
	}
	resolver, err := statetop.New(directory.Site)
	if err != nil {
		return nil, errors.Join(err, directory.Site.Close())
	}
	return &Resolver{directory, resolver}, nil
}

// Resolve returns a host's environments in the order in which they run, given its pillar.
// Any source that fails is an error: there is never a partial answer.
//
// The target needs an id, and gains the groups, grains and environments that the roster
// and the config give that id. Templates run their functions on this machine.
func (r *Resolver) Resolve(ctx context.Context, target data.Target, pillar *data.Map) ([]Environment, error) {
	target, err := r.directory.Complete(target)
	if err != nil {
		return nil, err
	}
	env := r.directory.Site.Env(target)
	env.Pillar = data.Clone(pillar.Copy())
	top, err := r.resolver.Resolve(ctx, env, "")
	if err != nil {
		return nil, err
	}
	var environments []Environment
	for _, saltenv := range top.Saltenvs() {
		environments = append(environments, Environment{saltenv, top.States(saltenv)})
	}
	return environments, nil
}

// Close ends any process that the Resolver started.
func (r *Resolver) Close() error { return r.directory.Site.Close() }
