package engine

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/salt/state"
)

// tally sums up the results of some nodes.
type tally struct {
	failed    []*node // the first few
	succeeded bool    // some result is true
	pending   bool    // some result is null
	changed   bool    // some node changed without failing
	passed    bool    // some node did not fail, and was not skipped by onchanges or onfail
}

const mostNamed = 10

func (t *tally) add(other *tally) {
	for _, n := range other.failed {
		if len(t.failed) < mostNamed && !slices.Contains(t.failed, n) {
			t.failed = append(t.failed, n)
		}
	}
	t.succeeded = t.succeeded || other.succeeded
	t.pending = t.pending || other.pending
	t.changed = t.changed || other.changed
	t.passed = t.passed || other.passed
}

func tallyOf(n *node, r *result) *tally {
	if r.Outcome == state.Failed {
		return &tally{failed: []*node{n}}
	}
	return &tally{succeeded: r.Outcome == state.Succeeded, pending: r.Outcome == state.Pending, changed: r.Changes.Len() > 0, passed: !r.untriggered}
}

// verdict is what a node's requisites add up to.
type verdict struct {
	failed          tally
	prereqIdle      bool // nothing that prereq names is about to change
	onfailUnmet     bool
	hasOnchanges    bool
	onchangesMet    bool
	onchangesFailed bool
	watchFired      bool
}

// weigh adds one requisite. With owed, an earlier run has left the reaction to it unmade.
func (v *verdict) weigh(kind string, t *tally, owed bool) {
	forgiven := false
	switch kind {
	case "onfail", "onfail_any":
		// A pending state may yet fail, so a dry run shows what would follow.
		v.onfailUnmet = v.onfailUnmet || t.failed == nil && !t.pending
		forgiven = true
	case "onfail_all":
		v.onfailUnmet = v.onfailUnmet || t.succeeded
		forgiven = true
	case "onchanges", "onchanges_any":
		// A failed state counts as unchanged. What is owed for it waits until it is mended.
		v.hasOnchanges, v.onchangesMet = true, v.onchangesMet || t.changed || owed && t.failed == nil
		v.onchangesFailed = v.onchangesFailed || t.failed != nil
		forgiven = true
	case "watch", "watch_any":
		v.watchFired = v.watchFired || t.changed || owed
		forgiven = kind == "watch_any" && t.passed
	case "require_any":
		forgiven = t.passed
	case "prereq":
		v.prereqIdle = !t.pending
	}
	if !forgiven {
		v.failed.add(t)
	}
}

// refusal returns the result of a node that its requisites keep from running, or nil.
func (v *verdict) refusal() *result {
	var r result
	switch {
	case v.failed.failed != nil:
		var names []string
		for _, n := range v.failed.failed {
			names = append(names, strings.TrimPrefix(n.Low.Text("__sls__")+"."+n.id, "."))
		}
		r = failure("Not run, because a requisite failed: " + strings.Join(slices.Compact(names), ", "))
	case v.prereqIdle:
		r = skipped("no state named in its prereq is about to change")
	case v.onfailUnmet && (!v.onchangesMet || !v.watchFired):
		r = skipped("its onfail requisites did not fail")
		r.untriggered = true
	case v.onchangesFailed && !v.onchangesMet:
		r = skipped("a state that its onchanges names failed, and no other changed")
		r.untriggered = true
	case v.hasOnchanges && !v.onchangesMet:
		r = skipped("none of its onchanges requisites changed")
		r.untriggered = true
	default:
		return nil
	}
	return &r
}

func (v *verdict) manner() manner {
	if v.watchFired {
		return thenWatch
	}
	return plainly
}

// reactionsDue returns the kinds of reaction that the node makes, if it succeeds.
func (v *verdict) reactionsDue() (kinds []string) {
	if v.watchFired {
		kinds = append(kinds, "watch")
	}
	if v.onchangesMet {
		kinds = append(kinds, "onchanges")
	}
	return kinds
}
