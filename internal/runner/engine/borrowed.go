package engine

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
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

// Borrowed returns the names of Salt's states among the chunks, and of Salt's functions that they call.
func Borrowed(ctx context.Context, env *module.Env, chunks []state.Chunk) (names []string) {
	host, _ := env.Custom.(*plugin.Host)
	if !env.Borrows() {
		return nil
	}
	for _, chunk := range chunks {
		n := newNode(ctx, env, chunk)
		if n.function != nil && n.function.Borrowed {
			names = append(names, chunk.Function())
		}
		names = append(names, slices.DeleteFunc(n.claimed, func(name string) bool { return host.Offers(plugin.Modules, name) })...)
	}
	return names
}
