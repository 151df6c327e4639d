package test

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("test.nop", Nop{}, state.InProcess, state.Undoable)
	state.Register("test.succeed_without_changes", SucceedWithoutChanges{}, state.InProcess, state.Undoable)
	state.Register("test.succeed_with_changes", SucceedWithChanges{}, state.InProcess, state.Undoable)
	state.Register("test.fail_without_changes", FailWithoutChanges{}, state.InProcess, state.Undoable)
	state.Register("test.fail_with_changes", FailWithChanges{}, state.InProcess, state.Undoable)
	state.Register("test.configurable_test_state", Configurable{Changes: yes, Result: yes}, state.InProcess, state.Undoable)
	state.Register("test.show_notification", ShowNotification{}, state.InProcess, state.Undoable)
	state.Register("test.check_pillar", CheckPillar{}, state.InProcess, state.Undoable)
}

// Named is what all test states share: a name, and a reaction to watch.
type Named struct {
	Name string `arg:"name,required"` // Any name.
}

// OnWatch implements [state.Watcher].
func (Named) OnWatch(ctx context.Context, _ *module.Env) (*state.Plan, error) {
	running := state.RunningIn(ctx)
	var labels []string
	for _, chunk := range running.Changed {
		labels = append(labels, chunk.Low.Text("state")+": "+chunk.Low.Text("__id__"))
	}
	p := &state.Plan{Comment: cmp.Or(running.Chunk.Low.Text("comment"), "Reacted to a change")}
	if running.Chunk.Low.Get("result") == false {
		p.Outcome = state.Failed
	}
	p.Changes.Set("Requisites with changes", labels)
	return p, nil
}

// Scripted is the arguments of a state whose outcome is fixed.
type Scripted struct {
	Named
	Comment string `arg:"comment"` // The comment to report.

	_ struct{} `unknown:"warn"`
}

func (s Scripted) report(env *module.Env, outcome state.Outcome, changes bool) (*state.Plan, error) {
	p := &state.Plan{Outcome: outcome, Comment: cmp.Or(s.Comment, "Success!")}
	if outcome == state.Failed {
		p.Comment = cmp.Or(s.Comment, "Failure!")
	}
	if changes {
		pretendChange(p)
		if env.Test {
			p.Outcome, p.Comment = state.Pending, cmp.Or(s.Comment, "Would pretend to change")
		}
	}
	return p, nil
}

func pretendChange(p *state.Plan) {
	p.Reacts = true
	p.Changes.Set("testing", data.NewMap("old", "Unchanged", "new", "Something pretended to change"))
}

// Nop does nothing. It can gather requisites, or hold arguments for use.
type Nop struct {
	Named
	Held *data.Map `arg:"kwargs,extra"` // Any arguments.
}

// Plan implements [state.State].
func (Nop) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return state.Unchanged("Success!"), nil
}

// SucceedWithoutChanges succeeds.
type SucceedWithoutChanges struct{ Scripted }

// Plan implements [state.State].
func (s SucceedWithoutChanges) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.report(env, state.Succeeded, false)
}

// SucceedWithChanges succeeds and reports a change.
type SucceedWithChanges struct{ Scripted }

// Plan implements [state.State].
func (s SucceedWithChanges) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.report(env, state.Succeeded, true)
}

// FailWithoutChanges fails, in a dry run too.
type FailWithoutChanges struct{ Scripted }

// Plan implements [state.State].
func (s FailWithoutChanges) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.report(env, state.Failed, false)
}

// FailWithChanges fails and reports a change; in a dry run it is pending.
type FailWithChanges struct{ Scripted }

// Plan implements [state.State].
func (s FailWithChanges) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.report(env, state.Failed, true)
}

type choice int

const (
	no choice = iota
	yes
	random
)

func (c *choice) Decode(v data.Value) error {
	switch {
	case v == false:
		*c = no
	case v == true:
		*c = yes
	case strings.EqualFold(data.Str(v), "random"):
		*c = random
	default:
		return errors.New("must be True, False or Random")
	}
	return nil
}

func (c choice) draw() bool { return c == yes || c == random && rand.N(2) == 0 }

// Configurable reports the result, changes and warnings that it is given.
type Configurable struct {
	Named
	Changes      choice   `arg:"changes"`                 // Whether to report a change: True, False or Random.
	Result       choice   `arg:"result"`                  // Whether to succeed: True, False or Random.
	Comment      string   `arg:"comment"`                 // The comment to report.
	Warnings     []string `arg:"warnings"`                // Warnings to report.
	FailInDryRun bool     `arg:"allow_test_mode_failure"` // Let result False fail a dry run too.
}

// Plan implements [state.State].
func (s Configurable) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	p := &state.Plan{Outcome: state.Succeeded, Comment: cmp.Or(s.Comment, "As configured"), Warnings: s.Warnings}
	if s.Changes.draw() {
		pretendChange(p)
	}
	switch {
	case !env.Test && !s.Result.draw(), s.FailInDryRun && s.Result == no:
		p.Outcome = state.Failed
	case env.Test && s.Changes != no:
		p.Outcome = state.Pending
	}
	return p, nil
}

// ShowNotification succeeds with a message as its comment.
type ShowNotification struct {
	Named
	Text string `arg:"text,required"` // The message.

	_ struct{} `unknown:"warn"`
}

// Plan implements [state.State].
func (s ShowNotification) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return &state.Plan{Comment: s.Text}, nil
}
