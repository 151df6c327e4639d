// Package stateconf holds the states that the stateconf renderer reads and makes.
package stateconf

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("stateconf.set", Set{})
	state.Register("stateconf.context", Set{})
}

// Set holds parameters for the stateconf renderer, and changes nothing.
type Set struct {
	Name       string    `arg:"name,required"` // Any name.
	Parameters *data.Map `arg:"kwargs,extra"`  // The parameters.
}

// Plan implements [state.State].
func (Set) Plan(context.Context, *module.Env) (*state.Plan, error) { return new(state.Plan), nil }
