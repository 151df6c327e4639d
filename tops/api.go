// Package tops says which SLS a host gets: top files, master tops, and their merge.
package tops

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/site"
)

// Resolver answers for any number of hosts at once.
type Resolver struct{}

// Top is one host's answer.
type Top struct{}

// ForSite checks the top settings of a site.
func ForSite(s *site.Site) (*Resolver, error) { panic("unwritten") }

// ResolveIn answers for the host of env, whose pillar is set. topFile replaces state_top, for state.top.
func (r *Resolver) ResolveIn(ctx context.Context, env *module.Env, topFile string) (*Top, error) {
	panic("unwritten")
}

// Matches returns saltenv to SLS names, as state.show_top prints it.
func (t *Top) Matches() *data.Map { panic("unwritten") }

// Explain returns what state.explain_top prints.
func (t *Top) Explain() *data.Map { panic("unwritten") }
