package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("salt.runner", Runner{}, state.Orchestrates)
	state.Register("salt.parallel_runners", ParallelRunners{}, state.Orchestrates)
}

// Runner calls a function of xssh --run. A dry run does not call it, unless it is another orchestration.
type Runner struct {
	Name     string       `arg:"name,required"` // The function, such as state.orchestrate or one in salt://_runners.
	Args     []data.Value `arg:"arg"`           // Its positional arguments.
	Keywords *data.Map    `arg:"kwarg"`         // Its keyword arguments, as a map.
	Saltenv  string       `arg:"saltenv"`       // Passed on, like the other arguments.
	More     *data.Map    `arg:"kwargs,extra"`  // Its keyword arguments.
}

// call is one call of a function of --run.
type call struct {
	label, function string
	args            arg.List
}

func (s Runner) calls() []call {
	args := arg.List{Positional: s.Args, Keywords: s.Keywords.Copy()}
	args.Keywords.Update(s.More)
	if s.Saltenv != "" {
		args.Keywords.Set("saltenv", s.Saltenv)
	}
	return []call{{function: s.Name, args: args}}
}

func (s Runner) check(_ context.Context, env *saltrun.Env) error { return checkCalls(env, s.calls()) }

func checkCalls(env *saltrun.Env, calls []call) error {
	var errs []error
	for _, c := range calls {
		function, err := env.Find(c.function)
		if err == nil {
			_, err = function.Bind(c.args)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// answer is what came of a call.
type answer struct {
	value data.Value
	// changed is false only for an orchestration that found nothing to do.
	changed, pending bool
	err              error
}

// call makes a call or, in a dry run, only one that can predict.
func (a attempt) call(c call, dry bool) answer {
	function, err := a.env.Find(c.function)
	if err != nil {
		return answer{err: err}
	}
	if dry && !function.Is(saltrun.Predicts) {
		return answer{value: "would be called", changed: true, pending: true}
	}
	env := *a.env
	env.Dry = dry
	got := answer{changed: true}
	got.value, got.err = env.Call(a.jobs, strings.TrimSuffix(a.id+" > "+c.label, " > "), c.function, c.args)
	if document, _ := got.value.(*data.Map); function.Is(saltrun.RunsStates) && document != nil {
		got.changed = false
		for _, returns := range document.Map("data").All() {
			states, _ := outcome.States(returns)
			for _, s := range states {
				got.changed, got.pending = got.changed || data.Truth(s.Changes), got.pending || s.Verdict == outcome.Pending
			}
		}
	}
	return got
}

// settle gives the plan an answer's outcome, and returns a sentence on it.
func (got answer) settle(p *state.Plan, what string) string {
	switch {
	case got.err != nil:
		p.Outcome = state.Failed
		return fmt.Sprintf("%s failed: %v", what, got.err)
	case !got.pending:
		return what + " ran"
	case p.Outcome != state.Failed:
		p.Outcome = state.Pending
	}
	return what + " would run"
}

// Plan implements [state.State].
func (s Runner) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return plan(ctx, env.Test, "call "+s.Name, func(a attempt, p *state.Plan) error {
		got := a.call(s.calls()[0], env.Test)
		p.Comment = got.settle(p, s.Name)
		if got.value != nil || got.err == nil {
			p.Changes.Set("return", got.value)
		}
		return nil
	})
}

// ParallelRunners calls several functions of xssh --run at once, and fails if any of them does.
type ParallelRunners struct {
	Name    string   `arg:"name,required"`    // Any label.
	Runners runners  `arg:"runners,required"` // For each label, the function's name, which defaults to the label, and its kwarg.
	_       struct{} `unknown:"warn"`
}

type runners []call

// Decode implements [arg.Decoder].
func (r *runners) Decode(value data.Value) error {
	if name, ok := value.(string); ok {
		value = data.NewMap(name, nil)
	}
	all, ok := value.(*data.Map)
	if !ok {
		return fmt.Errorf("must be a map, or the name of one function, not %s", data.TypeName(value))
	}
	*r = nil
	for label, settings := range all.All() {
		var pairs arg.Pairs
		one := struct {
			Name     string    `arg:"name"`
			Keywords *data.Map `arg:"kwarg"`
		}{Name: data.Str(label)}
		err := pairs.Decode(settings)
		if err == nil {
			_, err = arg.Bind(&one, arg.List{Keywords: pairs.Map})
		}
		if err != nil {
			return fmt.Errorf("has a fault under %s: %w", data.Str(label), err)
		}
		*r = append(*r, call{data.Str(label), one.Name, arg.List{Keywords: one.Keywords}})
	}
	return nil
}

func (s ParallelRunners) calls() []call { return s.Runners }

func (s ParallelRunners) check(_ context.Context, env *saltrun.Env) error {
	return checkCalls(env, s.Runners)
}

// Plan implements [state.State].
func (s ParallelRunners) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return plan(ctx, env.Test, "call the runners", func(a attempt, p *state.Plan) error {
		answers := make([]answer, len(s.Runners))
		var calls sync.WaitGroup
		for i, c := range s.Runners {
			calls.Go(func() { answers[i] = a.call(c, env.Test) })
		}
		calls.Wait()
		var lines []string
		values, changed, allStates := new(data.Map), new(data.Map), true
		for i, c := range s.Runners {
			got := answers[i]
			lines = append(lines, got.settle(p, c.label))
			values.Set(c.label, got.value)
			document, _ := got.value.(*data.Map)
			if allStates = allStates && document.Text("outputter") == "highstate"; got.changed || got.err != nil {
				changed.Set(c.label, document.Get("data"))
			}
		}
		if p.Comment = strings.Join(lines, "\n"); allStates {
			p.Changes.Update(changed)
		} else {
			p.Changes.Set("ret", values)
		}
		return nil
	})
}
