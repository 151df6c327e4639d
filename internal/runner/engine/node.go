package engine

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// node is a chunk with its arguments read and its requisites resolved.
type node struct {
	state.Chunk
	globals
	id, tag, saltenv string

	function   *state.Function
	args       *data.Map   // the function's share of the chunk
	bound      state.State // nil while args hold slots
	needs      []need
	precededBy []*node // those whose prereq names it
	faults     []error
	warnings   []string
	calls      []state.Call // of its arguments, slots and conditions
	claimed    []string     // the functions that it calls and that are written in Python

	marks      [phases]mark  // of the search for cycles
	done       chan struct{} // made when it starts, and closed once result is set
	result     result
	prediction *result    // for prereq
	pin        *state.Pin // with Options.Pin

	reactions map[string]*reaction // its own, by kind
	reacting  []string             // the kinds that are due in this run
	watchedIn []*group             // those of its groups that something reacts to
	isCause   bool
}

func newNode(ctx context.Context, env *module.Env, chunk state.Chunk) *node {
	low := chunk.Low
	n := &node{Chunk: chunk, id: low.Text("__id__"), tag: chunk.Tag(), saltenv: cmp.Or(low.Text("saltenv"), low.Text("__env__"), "base")}
	if n.function = state.Find(env, chunk.Function()); n.function == nil {
		n.fault(state.Missing(env, chunk.Function()))
		return n
	}
	n.handOver(env)
	n.splitArguments(env)
	slots := slotsIn(n.args)
	n.checkSlots(env, slots)
	n.refuseSlips(ctx, env)
	bound, warnings, err := n.function.Bind(n.args)
	if len(slots) > 0 {
		warnings, err = arg.CheckNames(reflect.New(reflect.TypeOf(bound)).Interface(), n.args)
	}
	n.warnings = append(n.warnings, warnings...)
	earlier := len(n.faults)
	n.fault(err)
	if n.refuseUnsupported(env, bound); len(slots) == 0 && len(n.faults) == earlier {
		n.bound = bound
	}
	return n
}

func (n *node) locate(err error) error {
	return diag.Errorf(n.Pos, "%q: %w", n.id, err)
}

func (n *node) fault(err error) {
	for _, single := range diag.Split(err) {
		n.faults = append(n.faults, n.locate(single))
	}
}

func (n *node) warn(format string, args ...any) {
	n.warnings = append(n.warnings, fmt.Sprintf(format, args...))
}

// warningsWith returns the node's warnings and those of its function, each once.
// A function that takes any keyword cannot know that the conditions have a use for some.
func (n *node) warningsWith(more []string) (warnings []string) {
	for _, warning := range slices.Concat(n.warnings, more) {
		ofOption := func(name string) bool { return n.Low.Has(name) && warning == n.function.Spec().NoEffect(name) }
		if !slices.Contains(warnings, warning) && (n.function == nil || !n.conditional() || !slices.ContainsFunc(conditionOptions, ofOption)) {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// label names the node as a requisite would.
func (n *node) label() string { return n.Low.Text("state") + ": " + n.id }

func (n *node) conditional() bool { return n.Low.Has("unless") || n.Low.Has("onlyif") }

// inPython reports whether the function is the tree's own, or borrowed from Salt.
func (n *node) inPython() bool { return n.function != state.Lookup(n.Function()) }

func (n *node) watches() bool {
	if n.function == nil {
		return false
	}
	_, ok := n.function.Defaults.(state.Watcher)
	return ok
}
