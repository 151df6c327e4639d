// Package loop waits until an execution function gives a certain result.
package loop

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("loop.until_no_eval", Until{Operator: "eq", Timeout: 60, Period: 1})
}

// Until calls a function until its result is as expected, and fails if the time is up first. A dry run calls nothing.
type Until struct {
	Name     string       `arg:"name,required"`     // The function.
	Expected data.Value   `arg:"expected,required"` // What to compare its result with.
	Operator string       `arg:"compare_operator"`  // eq, ne, lt, le, gt, ge, contains, is_, is_not, data.subdict_match, or a function of the result and the expected value.
	Timeout  float64      `arg:"timeout"`           // How many seconds to keep trying.
	Period   float64      `arg:"period"`            // The seconds between two calls.
	InitWait float64      `arg:"init_wait"`         // The seconds before the first call.
	Args     []data.Value `arg:"args"`              // The function's positional arguments.
	Kwargs   *data.Map    `arg:"kwargs"`            // Its keyword arguments.
}

const subdictMatch = "data.subdict_match"

var operators = []string{"eq", "ne", "lt", "le", "gt", "ge", "contains", "is_", "is_not", subdictMatch}

// Calls implements [state.Caller].
func (s Until) Calls() []state.Call {
	calls := []state.Call{{Function: s.Name, Args: arg.List{Positional: s.Args, Keywords: s.Kwargs}}}
	if slices.Contains(operators, s.Operator) || s.Validate() != nil {
		return calls
	}
	return append(calls, state.Call{Function: s.Operator, Args: arg.Of(nil, s.Expected)})
}

// Validate implements [state.Validator].
func (s Until) Validate() error {
	if !slices.Contains(operators, s.Operator) && !strings.Contains(s.Operator, ".") {
		return fmt.Errorf("compare_operator must be a function or one of %s, not %q", strings.Join(operators, ", "), s.Operator)
	}
	return nil
}

// Plan implements [state.State].
func (s Until) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	summary := fmt.Sprintf("wait for %s to give a result that is %s %s", s.Name, s.Operator, data.Repr(s.Expected))
	return state.Check(env.Test, summary, func(ctx context.Context) (string, error) {
		ctx, _ = module.TrackFailure(ctx) // a command that fails for now is what is being waited out
		if err := state.Pause(ctx, s.InitWait); err != nil {
			return "", err
		}
		attempts := 0
		done, err := state.Poll(ctx, s.Timeout, s.Period, func() (bool, error) {
			attempts++
			result, err := env.Call(ctx, s.Name, arg.List{Positional: s.Args, Keywords: s.Kwargs})
			if err != nil {
				return false, err
			}
			return s.compare(ctx, env, result)
		})
		if err == nil && !done {
			err = fmt.Errorf("timed out after attempt %d", attempts)
		}
		return fmt.Sprintf("%s gave the expected result at attempt %d", s.Name, attempts), err
	}), nil
}

func (s Until) compare(ctx context.Context, env *module.Env, result data.Value) (bool, error) {
	switch s.Operator {
	case "eq", "ne":
		return data.Equal(result, s.Expected) == (s.Operator == "eq"), nil
	case "is_", "is_not":
		same := data.TypeName(result) == data.TypeName(s.Expected) && data.Equal(result, s.Expected)
		return same == (s.Operator == "is_"), nil
	case "lt", "le", "gt", "ge":
		order, ok := data.Compare(result, s.Expected)
		if !ok {
			return false, fmt.Errorf("%s cannot be compared with %s", data.TypeName(result), data.TypeName(s.Expected))
		}
		return map[string]bool{"lt": order < 0, "le": order <= 0, "gt": order > 0, "ge": order >= 0}[s.Operator], nil
	case "contains":
		return contains(result, s.Expected)
	case subdictMatch:
		pairs, _ := result.(*data.Map)
		return match.Matches("pillar", data.Str(s.Expected), match.Subject{Pillar: pairs})
	}
	verdict, err := env.Call(ctx, s.Operator, arg.Of(result, s.Expected))
	return data.Truth(verdict), err
}

func contains(whole, part data.Value) (bool, error) {
	items, ok := data.Items(whole)
	switch whole := whole.(type) {
	case *data.Map:
		items, ok = whole.Keys(), true
	case string:
		if text, isText := part.(string); isText {
			return strings.Contains(whole, text), nil
		}
	}
	if !ok {
		return false, fmt.Errorf("%s cannot contain %s", data.TypeName(whole), data.TypeName(part))
	}
	return slices.ContainsFunc(items, func(item data.Value) bool { return data.Equal(item, part) }), nil
}
