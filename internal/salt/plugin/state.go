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

// customState is a function in salt://_states, or one of Salt's. Unlike a built-in state it
// cannot be planned, so it is trusted to honour __opts__["test"].
type customState struct {
	Name      data.Value `arg:"name,required"`
	Arguments *data.Map  `arg:"kwargs,extra"`

	host     *Host
	function string
	// For a state that is borrowed from Salt: what it takes, or why that is not known.
	signature *signature
	err       error
}

// watchingState is a customState whose module has a mod_watch.
type watchingState struct{ customState }

// checkingState is a customState that runs its check_cmd itself, on the new file.
type checkingState struct {
	customState
	CheckCmd data.Value `arg:"check_cmd,keyword"`
}

// State implements [state.Extension].
func (h *Host) State(name string) *state.Function {
	switch {
	case h.Offers(States, name):
	case state.Lookup(name) == nil, state.Lookup(name).Is(state.Orchestrates):
		return h.borrowedState(name)
	default:
		return nil
	}
	s := customState{host: h, function: name}
	if h.Offers(States, s.sibling("mod_watch")) {
		return &state.Function{Name: name, Defaults: watchingState{s}}
	}
	return &state.Function{Name: name, Defaults: s}
}

func (h *Host) borrowedState(name string) *state.Function {
	s := customState{host: h, function: name}
	s.signature, s.err = h.loan.find(States, name)
	f := &state.Function{Name: name, Defaults: s, Borrowed: true}
	switch {
	case s.err != nil:
	case s.signature == nil || strings.HasSuffix(name, "."):
		return nil
	case h.loan.offers(States, s.sibling("mod_watch")):
		f.Defaults = watchingState{s}
	case slices.Contains(s.signature.params, "check_cmd"):
		f.Defaults = checkingState{customState: s}
	}
	return f
}

func (s customState) Validate() error {
	if s.signature == nil {
		return s.err
	}
	return s.signature.check(s.Arguments)
}

func (s checkingState) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	keywords := s.keywords()
	keywords.Set("check_cmd", s.CheckCmd)
	return s.plan(ctx, env, s.function, keywords)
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
	running, borrowed := state.RunningIn(ctx), s.signature != nil
	p := new(state.Plan)
	call := func(ctx context.Context) error {
		ret, err := s.host.run(ctx, env, &running, States, function, borrowed, arg.List{Keywords: keywords})
		if borrowed {
			err = fromSalt(s.function, err)
		} else if errors.As(err, new(errUnavailable)) {
			other := state.Lookup(function)
			if other == nil {
				other = s.host.borrowedState(function)
			}
			if other != nil {
				ret, err = runFunction(ctx, env, other, keywords)
			}
		}
		if err != nil {
			return err
		}
		return adopt(p, ret)
	}
	if env.Test {
		err := call(ctx)
		// An earlier state may install Python, or what the module needs.
		if errors.Is(err, errNoPython) || borrowed && errors.As(err, new(errUnavailable)) {
			return state.PendingIf(env.EarlierPending, err)
		}
		return p, err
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
		return nil, state.Missing(env, name)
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
		if spec := function.Spec(); !caller.Has(key) || function.Borrowed && takes(function, data.Str(key)) || spec.Takes(data.Str(key)) || slices.Contains(spec.Unsupported, data.Str(key)) {
			named.Set(key, value)
		}
	}
	return runFunction(ctx, env, function, named)
}

// takes reports whether a borrowed state names an argument.
func takes(function *state.Function, name string) bool {
	s := function.Defaults.(interface{ named() []string })
	return slices.Contains(s.named(), name)
}

func (s customState) named() []string {
	if s.signature == nil {
		return nil
	}
	return s.signature.params
}

func runFunction(ctx context.Context, env *module.Env, function *state.Function, keywords *data.Map) (data.Value, error) {
	function = state.Substitute(env, function, keywords)
	bound, _, err := function.Bind(keywords)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", function.Name, err)
	}
	result := state.CarryOut(ctx, env, bound)
	outcome := map[state.Outcome]data.Value{state.Succeeded: true, state.Failed: false, state.Pending: nil}[result.Outcome]
	return data.NewMap("name", keywords.Get("name"), "result", outcome, "changes", result.Changes, "comment", result.Comment), nil
}
