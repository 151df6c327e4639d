package engine

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// OwnArguments returns the share of a chunk that a run would give its function.
func OwnArguments(function *state.Function, chunk state.Chunk) *data.Map {
	n := &node{Chunk: chunk, function: function}
	n.splitArguments(module.NewEnv(data.Target{}))
	return n.args
}
