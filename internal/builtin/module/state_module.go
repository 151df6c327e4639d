// Package module holds the states that call execution functions.
package module

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("module.run", Run{})
	state.Register("module.wait", Wait{})
	state.Register("module.watch", Wait{})
}

// Run calls execution functions, every time unless a condition or requisite says otherwise.
type Run struct {
	Name      string    `arg:"name,required"` // The function, if no argument names one.
	Arguments *data.Map `arg:"kwargs,extra"`  // Functions, each with a list of its arguments; or the arguments of name, with m_ before name, names, fun, state and saltenv.

	_ struct{} `unsupported:"returner"`
}

// Calls implements [state.Caller].
func (s Run) Calls() []state.Call {
	calls, _, _ := s.read()
	listed := make([]state.Call, len(calls))
	for i, c := range calls {
		listed[i] = state.Call{Function: c.function, Args: c.args}
	}
	return listed
}

// Validate implements [state.Validator].
func (s Run) Validate() error {
	_, _, err := s.read()
	return err
}

// Plan implements [state.State].
func (s Run) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	calls, warnings, err := s.read()
	if err != nil {
		return nil, err
	}
	p := &state.Plan{Warnings: warnings, Reacts: true}
	var names []string
	for _, c := range calls {
		names = append(names, c.function)
	}
	// One step, since Salt goes on to the other functions when one fails.
	step := p.Add("call "+strings.Join(names, ", "), func(ctx context.Context) error {
		var errs []error
		for _, c := range calls {
			errs = append(errs, c.make(ctx, env, p))
		}
		return errors.Join(errs...)
	}).Always()
	for _, c := range calls {
		step.Predicts(c.key, "would call "+c.function)
	}
	return p, nil
}

// OnWatch implements [state.Watcher].
func (s Run) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.Plan(ctx, env)
}

// Wait calls execution functions only when a state that it watches or listens to has changed.
type Wait struct{ Run }

// Plan implements [state.State].
func (Wait) Plan(context.Context, *module.Env) (*state.Plan, error) {
	return state.Unchanged("This runs only when a state that it watches has changed"), nil
}

func (c call) make(ctx context.Context, env *module.Env, p *state.Plan) error {
	ctx, markedFailed := module.TrackFailure(ctx)
	var reason error
	value, err := env.Call(module.WithReason(ctx, &reason), c.function, c.args)
	if err != nil {
		return err
	}
	if reason != nil && value == false {
		return fmt.Errorf("%s: %w", c.function, reason)
	}
	failed := meansFailure(value) || markedFailed()
	if !failed || c.key == flatKey {
		p.Changes.Set(c.key, value)
	}
	if failed {
		return fmt.Errorf("%s failed, and returned %s", c.function, data.Repr(value))
	}
	return nil
}

func meansFailure(value data.Value) bool {
	pairs, _ := value.(*data.Map)
	for key, inner := range pairs.All() {
		_, nested := inner.(*data.Map)
		if key == "result" && inner == false || key == "retcode" && inner != nil && !data.Equal(inner, int64(0)) || nested && meansFailure(inner) {
			return true
		}
	}
	return value == false
}
