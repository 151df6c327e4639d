// Package engine runs low chunks on this machine, in the order that their requisites demand.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Options is how to run. A dry run is env.Test, and failhard is in env.Opts.
type Options struct {
	// OnlyID runs just this id and what it needs, for state.sls_id.
	OnlyID string
	// Stop, once closed, lets the states under way finish and starts no more.
	Stop <-chan struct{}
	// Regather returns the grains brought up to date, for reload_grains. It may be nil.
	Regather func(current *data.Map) (*data.Map, error)
	// Recompile returns the pillar for some grains, for reload_pillar. It may be nil.
	Recompile func(ctx context.Context, grains *data.Map) (*data.Map, error)
	// Ledger keeps the reactions that are owed. It may be nil.
	Ledger Ledger
	// Steps is nil except in an orchestration.
	Steps Steps
	// Follow is called before a state is carried out. It returns the state's context, and what to call with its result. It may be nil.
	Follow func(context.Context, state.Chunk) (context.Context, func(state.Result))
	// Pin adds a [Forecast] to each result of a dry run.
	Pin bool
	// Approval holds the run to a saved plan. It may be nil.
	Approval *Approval
	// Undo makes a real run one that can be rolled back. It may be nil.
	Undo *Undo
}

// ErrStopped is what Run returns when Options.Stop or its context ended it early.
var ErrStopped = errors.New("interrupted before all states had run")

// Run checks the chunks, then runs them. A fault that Check finds, but for a
// missing source, a broken template or a failed Precheck, which fail only their state,
// is returned before anything runs. Calls of emit do not overlap.
func Run(ctx context.Context, env *module.Env, chunks []state.Chunk, options Options, emit func(outcome.Event)) error {
	g := newGraph(ctx, env, chunks)
	roots, err := g.check(options.OnlyID)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(g.nodes, func(n *node) bool { return n.parallel }) {
		ctx = hostfs.WithLocking(ctx)
	}
	ctx = state.WithDeclared(ctx, chunks)
	r := newRun(env, options, emit)
	if r.reactions, err = findReactions(g, options.Ledger, options.Steps, env.Test); err != nil {
		return fmt.Errorf("cannot read the host's list of watch, listen and onchanges reactions still to be made: %w", err)
	}
	r.startSaving()
	for _, n := range roots {
		r.complete(ctx, n)
	}
	r.parallel.Wait()
	if options.OnlyID == "" {
		r.notifyListeners(ctx, g.listens)
		r.parallel.Wait()
	}
	r.finishSaving(ctx)
	if r.stopped {
		return ErrStopped
	}
	return nil
}
