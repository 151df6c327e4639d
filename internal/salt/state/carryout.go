package state

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/secret"
)

// CarryOut plans a state and, in a dry run, predicts the plan. Otherwise it applies the plan and then plans
// again, so that success means that the host is as declared.
func CarryOut(ctx context.Context, env *module.Env, s State) Result {
	ctx = context.WithValue(ctx, onceKey{}, new(memo.Table))
	if editor, ok := s.(Editor); ok && hostfs.Locking(ctx) {
		var unlock func()
		ctx, unlock = hostfs.Lock(ctx, editor.Edits(env)...)
		defer unlock()
	}
	if checker, ok := s.(Prechecker); ok {
		if err := checker.Precheck(); err != nil {
			return Result{Outcome: Failed, Comment: err.Error()}
		}
	}
	ctx, readSecret := secret.Watch(ctx)
	plan, err := s.Plan(ctx, env)
	result := conclude(ctx, env, plan, err)
	sensitivity := plan.sensitivity(env, readSecret())
	if !env.Test && result.Outcome == Succeeded && len(plan.converging()) > 0 {
		plan.steps = nil // they hold the file before and after, which the second look reads once more
		if lookAgain(ctx, env, s, &result); readSecret() {
			sensitivity = Secret
		}
	}
	return screen(ctx, env, result, sensitivity)
}

// React carries out a state's reaction to a change. A reaction always acts, so there is no second look.
func React(ctx context.Context, env *module.Env, watcher Watcher) Result {
	plan, err := watcher.OnWatch(ctx, env)
	return screen(ctx, env, conclude(ctx, env, plan, err), plan.sensitivity(env, false))
}

func conclude(ctx context.Context, env *module.Env, plan *Plan, err error) Result {
	switch {
	case err != nil:
		return Result{Outcome: Failed, Comment: err.Error()}
	case env.Test:
		predicted := plan.Predict()
		RunningIn(ctx).Pin.addPlan(plan, predicted)
		return predicted
	}
	if before := RunningIn(ctx).BeforeChange; before != nil && !plan.Empty() {
		if err := before(); err != nil {
			return Result{Outcome: Failed, Comment: "Not run: " + err.Error()}
		}
	}
	if err := beginSaving(ctx, plan); err != nil {
		return Result{Outcome: Failed, Comment: "Not run: " + err.Error()}
	}
	return plan.Apply(ctx)
}

// lookAgain fails a result if the state still has work to do.
func lookAgain(ctx context.Context, env *module.Env, s State, result *Result) {
	fail := func(why string) {
		result.Outcome, result.Comment = Failed, result.Comment+"\nBut the host is still not as declared: "+why
	}
	plan, err := s.Plan(ctx, env)
	if err != nil {
		fail(err.Error())
		return
	}
	left := plan.converging()
	switch unmet := slices.DeleteFunc(slices.Clone(left), func(step *Step) bool { return step.mayRepeat }); {
	case plan.Outcome == Failed:
		fail(plan.Comment)
	case len(unmet) > 0:
		fail("it would still have to " + summarize(unmet))
	case len(left) > 0:
		result.Warnings = append(result.Warnings, "this edit will be made again on every run: the next one would "+summarize(left))
	}
}

// converging returns the steps that should not be needed twice.
func (p *Plan) converging() []*Step {
	return slices.DeleteFunc(slices.Clone(p.steps), func(step *Step) bool { return step.always })
}

type onceKey struct{}

// Once returns what compute gave for the key while this state was first planned. It is for what the
// second look must not do again, such as a download, or a template that prints the time.
func Once[T any](ctx context.Context, key any, compute func() (T, error)) (T, error) {
	if table, ok := ctx.Value(onceKey{}).(*memo.Table); ok {
		return memo.Get(table, key, compute)
	}
	return compute()
}
