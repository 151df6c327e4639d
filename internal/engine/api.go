// Package engine runs low chunks on this machine, in the order that their requisites demand.
package engine

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/state"
)

// Options is how to run. A dry run is env.Test, and failhard is in env.Opts.
type Options struct {
	// OnlyID runs just this id and what it needs, for state.sls_id.
	OnlyID string
	// Stop, once closed, lets the states under way finish and starts no more.
	Stop <-chan struct{}
}

// Event is a state starting or, with Return set, finished.
type Event struct {
	Tag    string
	Return *data.Map // name, result, changes, comment, __run_num__, __id__, __sls__, start_time, duration
}

// Check finds every fault that needs no host: unknown functions, bad arguments, missing requisites, cycles.
func Check(ctx context.Context, env *module.Env, chunks []state.Chunk) (warnings []error, err error) {
	panic("unwritten")
}

// CheckSources finds the salt:// sources that do not exist.
func CheckSources(ctx context.Context, env *module.Env, chunks []state.Chunk) error {
	panic("unwritten")
}

// Run checks the chunks, then runs them. A fault that Check finds is returned before anything runs.
// Calls of emit do not overlap.
func Run(ctx context.Context, env *module.Env, chunks []state.Chunk, options Options, emit func(Event)) error {
	panic("unwritten")
}
