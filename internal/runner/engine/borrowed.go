package engine

import (
	"slices"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// handOver puts Salt's state in the place of a built-in one that refuses its arguments.
func (n *node) handOver(env *module.Env) {
	if !env.Borrows() || n.function.Borrowed {
		return
	}
	trial := &node{Chunk: n.Chunk, function: n.function}
	trial.splitArguments(env)
	n.function = state.Substitute(env, n.function, trial.args)
}

// Borrowed returns the names of the states among the chunks that Salt's code would run, sorted.
func Borrowed(env *module.Env, chunks []state.Chunk) (names []string) {
	for _, chunk := range chunks {
		if n := (&node{Chunk: chunk, function: state.Find(env, chunk.Function())}); n.function != nil {
			if n.handOver(env); n.function.Borrowed {
				names = append(names, chunk.Function())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
