package orchestrate

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// Target implements [engine.Steps].
func (r *run) Target(chunk state.Chunk) string {
	aimed, ok := r.stepOf(chunk).(interface{ aim() targeting })
	if !ok {
		return ""
	}
	target := aimed.aim().target()
	return "\x00" + target.Kind + "\x00" + target.Expression
}

// Idle implements [engine.Steps].
func (r *run) Idle(chunk state.Chunk) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	acted, hadHosts := r.acted[chunk.Tag()]
	return hadHosts && !acted
}

// mayHaveChanged counts a run that broke off, since its outcome is unknown.
func mayHaveChanged(result controller.Result) bool {
	if result.Status != controller.Failed {
		return result.Status == controller.Changed
	}
	states, areStates := outcome.States(result.Value)
	return !areStates || result.Errors != nil || slices.ContainsFunc(states, func(s outcome.State) bool { return data.Truth(s.Changes) })
}
