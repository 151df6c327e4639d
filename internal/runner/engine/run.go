package engine

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/undo"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// run decides what runs when. One goroutine does that; others only carry out parallel states.
type run struct {
	env       *module.Env
	options   Options
	reactions *reactions
	started   int
	stopped   bool // by the caller

	parallel sync.WaitGroup
	halted   atomic.Bool // by failhard
	aborted  atomic.Bool // no state may start, not even a listener, which then stays owed
	failed   atomic.Bool // some state has

	recorder *undo.Recorder  // nil unless the run is being saved
	ownTags  map[string]bool // those of a rollback

	noting  sync.Mutex
	pending []state.Chunk // only ever appended to

	emitting sync.Mutex
	sink     func(outcome.Event)
}

func newRun(env *module.Env, options Options, sink func(outcome.Event)) *run {
	return &run{env: env, options: options, sink: sink}
}

func (r *run) emit(event outcome.Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	r.sink(event)
}

// pendingSoFar returns the states whose changes a dry run has left unmade.
func (r *run) pendingSoFar() []state.Chunk {
	r.noting.Lock()
	defer r.noting.Unlock()
	return r.pending
}

func (r *run) ended(ctx context.Context) bool {
	select {
	case <-r.options.Stop:
		r.stopped = true
	case <-ctx.Done():
		r.stopped = true
	default:
	}
	return r.stopped || r.halted.Load() || r.aborted.Load()
}

// stopping is like ended, but for the states under way, which have goroutines of their own.
func (r *run) stopping() bool {
	select {
	case <-r.options.Stop:
		return true
	default:
		return false
	}
}

// complete runs what a node needs and then starts the node, unless it has started or the run has ended.
func (r *run) complete(ctx context.Context, n *node) {
	if n.done != nil {
		return
	}
	v, ok := r.judge(ctx, n, applying)
	if !ok {
		return
	}
	n.reacting = v.reactionsDue()
	if refusal := v.refusal(); refusal != nil {
		r.start(n, false, func(*module.Env) result { return *refusal })
		return
	}
	r.execute(ctx, n, v.manner())
}

// predict finds out what a node would do, for prereq. What the node requires is really run.
func (r *run) predict(ctx context.Context, n *node) {
	if n.prediction != nil {
		return
	}
	v, ok := r.judge(ctx, n, predicting)
	if !ok {
		return
	}
	if n.prediction = v.refusal(); n.prediction != nil {
		return
	}
	env := r.envFor(n, true)
	n.prediction = new(r.attempt(ctx, env, n, v.manner()))
	if n.prediction.Outcome == state.Succeeded && v.watchFired && n.prediction.Changes.Len() > 0 {
		n.prediction.Outcome = state.Pending
	}
}

// judge brings about a node's requisites and weighs them. It returns false if the run ended meanwhile.
func (r *run) judge(ctx context.Context, n *node, p phase) (v verdict, ok bool) {
	// All are started before any is waited for, so that parallel ones overlap.
	for _, need := range n.needs {
		for g, awaited := range n.awaits(need, p) {
			r.startGroup(ctx, g, awaited)
		}
	}
	if r.ended(ctx) {
		return v, false
	}
	for _, need := range n.needs {
		var sum tally
		for g, awaited := range n.awaits(need, p) {
			sum.add(g.await(awaited))
		}
		v.weigh(need.kind, &sum, n.owes(reactionKind(need.kind)))
	}
	return v, !r.ended(ctx)
}

func (r *run) startGroup(ctx context.Context, g *group, p phase) {
	if g.started[p] {
		return
	}
	g.started[p] = true
	for _, member := range g.members {
		switch {
		case r.ended(ctx):
			return
		case p == predicting:
			r.predict(ctx, member)
		default:
			r.complete(ctx, member)
		}
	}
}

func (g *group) await(p phase) *tally {
	if g.tallies[p] == nil {
		g.tallies[p] = new(tally)
		for _, member := range g.members {
			outcome := member.prediction
			if p == applying {
				<-member.done
				outcome = &member.result
			}
			g.tallies[p].add(tallyOf(member, outcome))
		}
	}
	return g.tallies[p]
}

func (r *run) envFor(n *node, dryRun bool) *module.Env {
	env := *r.env
	env.Saltenv, env.Test = n.saltenv, env.Test || dryRun
	env.EarlierPending = env.Test && len(r.pendingSoFar()) > 0
	return &env
}

func (r *run) execute(ctx context.Context, n *node, how manner) {
	// These change what the whole process shares.
	alone := n.reloadGrains || n.reloadPillar || n.umask.Set
	r.start(n, n.parallel && !alone, func(env *module.Env) result {
		if err := r.reactions.beforeReaction(n); err != nil {
			return failure("Not run: " + err.Error())
		}
		outcome := r.follow(ctx, n, func(ctx context.Context) result { return r.persistSaving(ctx, env, n, how) })
		if slices.ContainsFunc(n.reacting, n.owes) {
			outcome.Comment = joinLines(outcome.Comment, "An earlier run made the change that this reacts to")
		}
		if err := r.reload(ctx, n); err != nil {
			outcome.Outcome, outcome.Comment = state.Failed, joinLines(outcome.Comment, err.Error())
		}
		return outcome
	})
}

// follow does a node's work under the eyes of Options.Follow.
func (r *run) follow(ctx context.Context, n *node, work func(context.Context) result) result {
	if r.options.Follow == nil || n.dryRun {
		return work(ctx)
	}
	ctx, ended := r.options.Follow(ctx, n.Chunk)
	outcome := work(ctx)
	ended(outcome.Result)
	return outcome
}

// start gives a node its number and has work find its result.
func (r *run) start(n *node, parallel bool, work func(*module.Env) result) {
	number, env := r.started, r.envFor(n, n.dryRun)
	r.started++
	if r.options.Pin {
		n.pin = new(state.Pin)
	}
	n.done = make(chan struct{})
	r.emit(outcome.Event{Tag: n.tag})
	finish := func() {
		defer close(n.done)
		start := time.Now()
		n.result = work(env)
		r.options.Approval.afterState(n)
		if err := r.reactions.afterState(n, r.stopping()); err != nil {
			n.result.Outcome, n.result.Comment = state.Failed, joinLines(n.result.Comment, "Could not update the host's list of watch, listen and onchanges reactions still to be made: "+err.Error())
		}
		if n.result.Outcome == state.Pending {
			r.noting.Lock()
			r.pending = append(r.pending, n.Chunk)
			r.noting.Unlock()
		}
		if n.result.Outcome == state.Failed {
			r.failed.Store(true)
		}
		if n.result.Outcome == state.Failed && n.failhard && !r.env.Test {
			r.halted.Store(true)
		}
		r.emit(outcome.Event{Tag: n.tag, Return: n.report(number, start)})
	}
	if !parallel {
		finish()
		return
	}
	// Later states and their templates may change these.
	env.Grains, env.Pillar, env.Opts = data.Clone(env.Grains), data.Clone(env.Pillar), data.Clone(env.Opts)
	r.parallel.Go(finish)
}

// reload replaces the grains and the pillar that later states see, if n asks for that. It does so in place, since opts holds them too.
func (r *run) reload(ctx context.Context, n *node) error {
	if n.reloadGrains && r.options.Regather != nil {
		fresh, err := r.options.Regather(r.env.Grains)
		if err != nil {
			return fmt.Errorf("reload_grains failed: %w", err)
		}
		*r.env.Grains = *fresh
	}
	if n.reloadPillar && r.options.Recompile != nil {
		fresh, err := r.options.Recompile(ctx, r.env.Grains)
		if err != nil {
			r.aborted.Store(true) // later states would work from a pillar that is known to be outdated
			return fmt.Errorf("reload_pillar failed: %w", err)
		}
		*r.env.Pillar = *fresh
	}
	return nil
}
