// Package compile turns SLS names into ordered low chunks.
package compile

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/state"
)

// High is rendered SLS data, with includes followed.
type High struct{}

// Load renders the SLS that matches names: saltenv to a list of names or globs, as state.show_top prints it.
// It reports all faults at once (errors.Join), beside what did load.
func Load(ctx context.Context, env *module.Env, matches *data.Map) (*High, error) { panic("unwritten") }

// FromData returns the High of state.single and state.high.
func FromData(declarations *data.Map) (*High, error) { panic("unwritten") }

// Exclude adds the exclude= argument of state.sls and state.highstate.
func (h *High) Exclude(what data.Value) error { panic("unwritten") }

// Show returns what state.show_sls and state.show_highstate print.
func (h *High) Show() (*data.Map, error) { panic("unwritten") }

// Chunks applies extend, exclude, names, _in requisites and order. It reports all faults at once.
func (h *High) Chunks() ([]state.Chunk, error) { panic("unwritten") }
