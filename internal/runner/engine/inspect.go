package engine

import (
	"context"
	"slices"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Inspected is a chunk as the engine reads it.
type Inspected struct {
	state.Chunk
	Function *state.Function // nil if there is no such function
	// Bound is nil if the arguments are at fault. Its slots, if it has any, are still text.
	Bound   state.State
	Slots   bool
	Saltenv string
	Calls   []state.Call // of its arguments, slots and conditions
	// NamedBy is the sls requisites of the run that reach it, sorted.
	NamedBy []string
	Faults  []error // those that fail only this state
}

// Inspection is what can be said of a run's chunks without running or rendering any.
type Inspection struct {
	States []Inspected
	Faults []error // those that stop the host before any change

	doubts []doubt
}

// Inspect binds the chunks and resolves their requisites.
func Inspect(ctx context.Context, env *module.Env, chunks []state.Chunk, limits Limits) Inspection {
	g := newGraph(ctx, env, chunks)
	_, err := g.check("")
	namedBy := map[*node][]string{}
	for ref, group := range g.groups {
		if ref.module == "sls" || ref.module == slsAlone {
			for _, member := range group.members {
				namedBy[member] = append(namedBy[member], ref.name)
			}
		}
	}
	states := make([]Inspected, len(g.nodes))
	for i, n := range g.nodes {
		slices.Sort(namedBy[n])
		s := &states[i]
		*s = Inspected{Chunk: n.Chunk, Function: n.function, Saltenv: n.saltenv, Calls: n.calls, NamedBy: slices.Compact(namedBy[n])}
		s.Bound, s.Slots = n.boundAhead()
		s.Faults = diag.Split(checkState(ctx, env, n))
	}
	return Inspection{States: states, Faults: diag.Split(err), doubts: doubtsOf(g, limits)}
}

// Doubt returns why a template made of these texts may render otherwise in the run than ahead of it, or "".
func (i Inspection) Doubt(texts []string) string { return firstDoubt(i.doubts, texts) }
