package engine

import (
	"fmt"
	"slices"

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

// splitArguments divides the chunk between the engine and the function. A
// function that has a field for a global argument gets it, and for some of
// them thereby takes it over.
func (n *node) splitArguments(env *module.Env) {
	spec := n.function.Spec()
	takesAny, conditional := spec.TakesAny(), n.conditional()
	n.args = data.MakeMap(n.Low.Len() / 2)
	for key, value := range n.Low.All() {
		name := data.Str(key)
		switch {
		case name == "state" || name == "fun" || name == "order":
		case spec.Takes(name):
			n.args.Set(key, value)
		case isGlobal(name):
		case name == "provider" && value == "systemd":
			// Old trees still name it, but Salt has long had no module of that name.
			n.warn(`"provider: systemd" has no effect, as in Salt`)
		case name == "provider" || name == "beacon":
			if data.Truth(value) && !slices.Contains(spec.Inert, name) {
				n.fault(fmt.Errorf("xssh does not support the argument %q", name))
			}
		case conditional && !takesAny && slices.Contains(conditionOptions, name) && !slices.Contains(spec.Unsupported, name):
		default:
			n.args.Set(key, value)
		}
	}
	n.readGlobals(env, spec)
}
