package test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/placeholder"
	"github.com/xssh/xssh/internal/salt/state"
)

// CheckPillar fails unless pillar has these keys, each of the given type.
type CheckPillar struct {
	Named
	Present    []string `arg:"present"`    // Keys of any type.
	Boolean    []string `arg:"boolean"`    // Keys that hold True or False.
	Integer    []string `arg:"integer"`    // Keys that hold a whole number.
	String     []string `arg:"string"`     // Keys that hold text.
	Listing    []string `arg:"listing"`    // Keys that hold a list.
	Dictionary []string `arg:"dictionary"` // Keys that hold a map.
	Verbose    bool     `arg:"verbose"`    // Also name the keys that pass.
}

// Validate implements [state.Validator].
func (s CheckPillar) Validate() error {
	if len(slices.Concat(s.Present, s.Boolean, s.Integer, s.String, s.Listing, s.Dictionary)) == 0 {
		return errors.New("no pillar key to check is given")
	}
	return nil
}

// Consults returns what the state takes from the pillar when it runs: the type of each key.
func (s CheckPillar) Consults(env *module.Env) data.Value {
	types := new(data.Map)
	for _, key := range slices.Concat(s.Present, s.Boolean, s.Integer, s.String, s.Listing, s.Dictionary) {
		value, _ := nested.Get(env.Pillar, key, ":")
		types.Set(key, data.TypeName(value))
	}
	return types
}

// Plan implements [state.State].
func (s CheckPillar) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	p := &state.Plan{Comment: "Pillar has all the keys"}
	var lines []string
	for _, check := range []struct {
		keys []string
		like data.Value
	}{{s.Present, nil}, {s.Boolean, true}, {s.Integer, int64(0)}, {s.String, ""}, {s.Listing, new(data.List)}, {s.Dictionary, new(data.Map)}} {
		for _, key := range check.keys {
			value, _ := nested.Get(env.Pillar, key, ":")
			if _, sealed := placeholder.AtPath(env.Pillar, strings.Split(key, ":")); value == nil && sealed {
				lines = append(lines, fmt.Sprintf("The pillar key %q cannot be checked under --no-decrypt", key))
				continue
			}
			got, want := data.TypeName(value), data.TypeName(check.like)
			_, isBoolean := value.(bool)
			switch {
			case value == nil:
				p.Outcome, lines = state.Failed, append(lines, fmt.Sprintf("The pillar key %q is missing", key))
			case check.like != nil && got != want && (!isBoolean || check.like != int64(0)): // Python's booleans are integers
				p.Outcome, lines = state.Failed, append(lines, fmt.Sprintf("The pillar key %q holds %s, not %s", key, got, want))
			case s.Verbose:
				lines = append(lines, fmt.Sprintf("The pillar key %q holds %s", key, got))
			}
		}
	}
	if lines != nil {
		p.Comment = strings.Join(lines, "\n")
	}
	return p, nil
}
