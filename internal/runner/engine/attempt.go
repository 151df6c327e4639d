package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// manner is which of a state's plans to carry out.
type manner int

const (
	plainly   manner = iota
	thenWatch        // its own and, unless that makes it needless, its reaction
	onlyWatch
)

// attempt tries a state once: its conditions, its plan, and check_cmd.
func (r *run) attempt(ctx context.Context, env *module.Env, n *node, how manner) (outcome result) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = failure(fmt.Sprintf("A bug in xssh stopped this state, perhaps half way: %v\n%s", cause, debug.Stack()))
		}
	}()
	disabled, _ := data.Items(env.Grains.Get("state_runs_disabled"))
	for _, pattern := range disabled {
		if glob.Match(data.Str(pattern), n.Function()) {
			return failure(fmt.Sprintf("Not run: the grain state_runs_disabled holds %q", data.Str(pattern)))
		}
	}
	if n.runas != "" {
		ctx = shell.WithUser(ctx, n.runas)
	}
	excused, err := n.excuse(ctx, env)
	if err != nil {
		return failure(err.Error())
	}
	if excused != nil {
		outcome = *excused
	} else if outcome, err = r.apply(ctx, env, n, how); err != nil {
		return failure(err.Error())
	}
	n.verify(ctx, &outcome)
	return outcome
}

// apply carries out a state, or in a dry run predicts it. An error means that it could not be called at all.
func (r *run) apply(ctx context.Context, env *module.Env, n *node, how manner) (outcome result, err error) {
	bound := n.bound
	var warnings []string
	if bound == nil {
		args, err := fillSlots(ctx, env, n.args)
		if err != nil {
			return outcome, err
		}
		if bound, warnings, err = n.function.Bind(args); err != nil {
			return outcome, err
		}
		outcome.name = args.Get("name")
	}
	running := state.Running{Chunk: n.Chunk, Pending: r.pendingSoFar(), Pin: n.pin, Required: func() (required []state.Chunk) {
		for other := range n.needed("require", "require_any", "watch", "watch_any") {
			required = append(required, other.Chunk)
		}
		return required
	}}
	if n.watchedIn != nil {
		running.BeforeChange = func() error { return r.reactions.beforeChange(n) }
	}
	if how != onlyWatch {
		own := func(ctx context.Context, env *module.Env) state.Result { return state.CarryOut(ctx, env, bound) }
		if outcome.Result, err = r.options.Approval.carryOut(ctx, env, n, running, own); err != nil {
			return outcome, err
		}
	}
	if how != plainly && !outcome.Reacted && outcome.Outcome != state.Failed {
		watcher, ok := bound.(state.Watcher)
		if !ok {
			return outcome, fmt.Errorf("%s cannot react to listen", n.Function())
		}
		running.Changed = changedAmong(slices.Collect(n.needed("watch", "watch_any")))
		react := func(ctx context.Context, env *module.Env) state.Result { return state.React(ctx, env, watcher) }
		reaction, err := r.options.Approval.carryOut(ctx, env, n, running, react)
		if err != nil {
			return outcome, err
		}
		outcome.Result = withReaction(outcome.Result, reaction)
	}
	outcome.Warnings = append(warnings, outcome.Warnings...)
	return outcome, nil
}

// withReaction joins a state's own result with that of the reaction that followed it.
func withReaction(own, reaction state.Result) state.Result {
	reaction.Warnings = slices.Concat(own.Warnings, reaction.Warnings)
	if own.Changes.Len() == 0 {
		return reaction
	}
	changes := own.Changes.Copy()
	changes.Update(reaction.Changes)
	if reaction.Outcome == state.Succeeded {
		reaction.Outcome = own.Outcome
	}
	reaction.Changes, reaction.Comment = changes, joinLines(own.Comment, reaction.Comment)
	return reaction
}
