// Package report gives the account of a run: a roll call for the terminal,
// and a file as JSON, JUnit XML, Markdown or one HTML page. Every host is in it, so that silence is noticed.
package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Run is one run over a fleet.
type Run struct {
	Function, Target string
	Selection        arg.Opt[string] // see [Selection]; unset in a report from before it was recorded
	Test             bool
	User, Controller string // who ran it, and on which machine; empty in a report from before they were recorded
	Started          time.Time
	Duration         time.Duration
	Shard            Shard // zero unless the run was one share of the targets
	MissingShards    []int // set by Merge
	Commits          []Commit
	Hosts            map[string]*Host
	Steps            []Step // only under --run; see [Run.SetSteps]
	StepsFailed      bool
}

// Shard is share number Index, from 1, of Count. In a merged run Index is 0.
type Shard struct{ Index, Count int }

// Host is what became of one host of the inventory. Secrets must already be hidden.
type Host struct {
	Status   controller.Status
	Groups   []string
	Errors   []string   // why the host could not run; a failed state is in Return
	Warnings []string   // of a check
	Return   data.Value // the function's value
	Duration time.Duration
}

func needsAttention(s controller.Status) bool {
	return s == controller.Failed || s == controller.Unreachable || s == controller.Skipped
}

// statuses is in the order that people need them: the worst first.
var statuses = []controller.Status{controller.Failed, controller.Unreachable, controller.Skipped, controller.Changed, controller.OK, controller.NotTargeted}

// Succeeded reports whether every targeted host succeeded and no shard is missing, or else whether the steps did.
func (r *Run) Succeeded() bool {
	if r.Steps != nil {
		return !r.StepsFailed
	}
	for _, h := range r.Hosts {
		if needsAttention(h.Status) {
			return false
		}
	}
	return len(r.MissingShards) == 0
}

func (r *Run) ids() []string { return slices.SortedFunc(maps.Keys(r.Hosts), output.CompareIDs) }

// Targets returns the ids of the hosts that the run targeted, in order.
func (r *Run) Targets() []string {
	return slices.DeleteFunc(r.ids(), func(id string) bool { return r.Hosts[id].Status == controller.NotTargeted })
}

func (r *Run) idsByStatus() map[controller.Status][]string {
	ids := map[controller.Status][]string{}
	for _, id := range r.ids() {
		status := r.Hosts[id].Status
		ids[status] = append(ids[status], id)
	}
	return ids
}

// sls returns the SLS from which any host has a state, in order.
func (r *Run) sls() []string {
	names := map[string]bool{}
	for _, h := range r.Hosts {
		states, _ := outcome.States(h.Return)
		for _, s := range states {
			names[s.SLS] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// What the status changed is called in a dry run, and in a comparison.
const wouldChange, different = "would change", "different"

// label returns a status in words for people.
func (r *Run) label(s controller.Status) string {
	if s == controller.Changed && module.Lookup(r.Function).Is(module.ComparesCommit) {
		return different
	}
	if s == controller.Changed && r.Test {
		return wouldChange
	}
	return strings.ReplaceAll(string(s), "_", " ")
}

// missing says which shards gave no report, or is empty.
func (r *Run) missing() string {
	if len(r.MissingShards) == 0 {
		return ""
	}
	var names []string
	for _, index := range r.MissingShards {
		names = append(names, fmt.Sprintf("%d/%d", index, r.Shard.Count))
	}
	return "no report from shard " + strings.Join(names, ", ") + ": what became of its hosts is unknown"
}

// reason says in one line why a host needs attention, or is empty.
func (h *Host) reason() string {
	if len(h.Errors) > 0 {
		first, _, _ := strings.Cut(strings.TrimSpace(h.Errors[0]), "\n")
		return printable.Line(first) + andMore(len(h.Errors)-1)
	}
	states, _ := outcome.States(h.Return)
	states = slices.DeleteFunc(states, func(s outcome.State) bool { return s.Verdict != outcome.Failed })
	command, _ := h.Return.(*data.Map)
	switch code, isCommand := command.Get("retcode").(int64); {
	case len(states) > 0:
		return "state " + printable.Line(states[0].ID+outcome.At(states[0].Source)) + andMore(len(states)-1)
	case h.Status != controller.Failed:
		return ""
	case isCommand && code != 0:
		return fmt.Sprint("exit status ", code)
	}
	return "the command or function reported a failure"
}

func andMore(n int) string {
	if n == 0 {
		return ""
	}
	return " (and " + strconv.Itoa(n) + " more)"
}

func brief(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return d.Round(time.Second).String()
	case d >= time.Second:
		return d.Round(time.Second / 10).String()
	case d >= time.Millisecond:
		return d.Round(time.Millisecond).String()
	}
	return "<1ms"
}
