package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// customState is a function in salt://_states. Unlike a built-in state it
// cannot be planned, so it is trusted to honour __opts__["test"].
type customState struct {
	Name      data.Value `arg:"name,required"`
	Arguments *data.Map  `arg:"kwargs,extra"`

	host     *Host
	function string
}

// watchingState is a customState whose module has a mod_watch.
type watchingState struct{ customState }

// State implements [state.Extension].
func (h *Host) State(name string) *state.Function {
	if !h.Offers(States, name) {
		return nil
	}
	s := customState{host: h, function: name}
	if h.Offers(States, s.sibling("mod_watch")) {
		return &state.Function{Name: name, Defaults: watchingState{s}}
	}
	return &state.Function{Name: name, Defaults: s}
}

func (s customState) sibling(function string) string {
	family, _, _ := strings.Cut(s.function, ".")
	return family + "." + function
}

func (s customState) keywords() *data.Map {
	keywords := data.NewMap("name", s.Name)
	keywords.Update(s.Arguments)
	return keywords
}

func (s customState) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(ctx, env, s.function, s.keywords())
}

func (s watchingState) OnWatch(ctx context.Context, env *module.Env) (*state.Plan, error) {
	keywords := s.keywords()
	_, function, _ := strings.Cut(s.function, ".")
	keywords.Set("sfun", function)
	return s.plan(ctx, env, s.sibling("mod_watch"), keywords)
}

func (s customState) plan(ctx context.Context, env *module.Env, function string, keywords *data.Map) (*state.Plan, error) {
	low := state.RunningIn(ctx).Chunk.Low
	p := new(state.Plan)
	call := func(ctx context.Context) error {
		ret, err := s.host.run(ctx, env, low, States, function, arg.List{Keywords: keywords})
		if builtin := state.Lookup(function); builtin != nil && errors.As(err, new(errUnavailable)) {
			ret, err = runFunction(ctx, env, builtin, keywords)
		}
		if err != nil {
			return err
		}
		return adopt(p, ret)
	}
	if env.Test {
		return p, call(ctx)
	}
	p.Add("run "+function, call).Always()
	return p, nil
}

// adopt makes a Python state's return the plan's.
func adopt(p *state.Plan, returned data.Value) error {
	ret, _ := returned.(*data.Map)
	if !ret.Has("result") || !ret.Has("comment") || ret.Map("changes") == nil {
		return fmt.Errorf("it returned %s, not a map of result, comment and changes", data.TypeName(returned))
	}
	switch ret.Get("result") {
	case true:
		p.Outcome = state.Succeeded
	case nil:
		p.Outcome = state.Pending
	default:
		p.Outcome = state.Failed
	}
	var comments []string
	if err := errors.Join(arg.Decode(&comments, ret.Get("comment")), arg.Decode(&p.Warnings, ret.Get("warnings"))); err != nil {
		return fmt.Errorf("its comment and warnings %w", err)
	}
	p.Comment = strings.Join(comments, "\n")
	p.Changes.Update(ret.Map("changes"))
	p.Reacts = p.Changes.Len() > 0 && !data.Truth(ret.Get("force_mod_watch")) || data.Truth(ret.Get("skip_watch"))
	return nil
}

// runState answers __states__[name](...).
func runState(ctx context.Context, env *module.Env, name string, positional []data.Value, keywords *data.Map) (data.Value, error) {
	function := state.Find(env, name)
	if function == nil {
		return nil, state.Unknown(name)
	}
	named := new(data.Map)
	for i, value := range positional {
		params := function.Spec().Params
		if i >= len(params) || params[i].Extra || params[i].Keyword {
			return nil, fmt.Errorf("%s: give its arguments after the first %d by name", name, i)
		}
		named.Set(params[i].Name, value)
	}
	// Modules often pass their own **kwargs on, with all that the engine has put there.
	caller := state.RunningIn(ctx).Chunk.Low
	for key, value := range keywords.All() {
		if spec := function.Spec(); !caller.Has(key) || spec.Takes(data.Str(key)) || slices.Contains(spec.Unsupported, data.Str(key)) {
			named.Set(key, value)
		}
	}
	return runFunction(ctx, env, function, named)
}

func runFunction(ctx context.Context, env *module.Env, function *state.Function, keywords *data.Map) (data.Value, error) {
	bound, _, err := function.Bind(keywords)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function.Name, err)
	}
	result := state.CarryOut(ctx, env, bound)
	outcome := map[state.Outcome]data.Value{state.Succeeded: true, state.Failed: false, state.Pending: nil}[result.Outcome]
	return data.NewMap("name", keywords.Get("name"), "result", outcome, "changes", result.Changes, "comment", result.Comment), nil
}
