package output

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// planned is what --out=plan keeps of the hosts' results.
type planned struct {
	differences       map[string][]Difference
	states, hosts     map[outcome.Verdict]int // hosts counts those that have such a state
	broken, untouched int                     // hosts that gave no states, and hosts with nothing to show
}

func newPlanned() *planned {
	return &planned{differences: map[string][]Difference{}, states: map[outcome.Verdict]int{}, hosts: map[outcome.Verdict]int{}}
}

func (p *Printer) addToPlan(r result) string {
	if p.plan == nil {
		p.plan = newPlanned()
	}
	states, areStates := outcome.States(r.value)
	if drift, _ := r.value.(*data.Map); isDrift(drift) {
		p.plan.addDrift(r.id, drift)
		return ""
	}
	differences, seen := StateDifferences(states), map[outcome.Verdict]bool{}
	for _, s := range states {
		if p.plan.states[s.Verdict]++; !seen[s.Verdict] {
			seen[s.Verdict] = true
			p.plan.hosts[s.Verdict]++
		}
	}
	switch m, isMap := r.value.(*data.Map); {
	case !areStates && r.failed:
		p.plan.broken++
		differences = []Difference{{"failed", Quoted(Nested(r.value))}}
	case !areStates && (!isMap || m.Len() > 0): // so that no result goes unseen
		differences = []Difference{{"returned", Quoted(Nested(r.value))}}
	case differences == nil:
		p.plan.untouched++
	}
	p.plan.differences[r.id] = differences
	return ""
}

// addDrift takes the result of inventory.status.
func (p *planned) addDrift(host string, drift *data.Map) {
	diffs, failed := drift.Map("diffs"), drift.Map("failed")
	for id, diff := range diffs.All() {
		p.differences[host] = append(p.differences[host], Difference{"would change: " + data.Str(id), data.Str(diff)})
	}
	for id, comment := range failed.All() {
		p.differences[host] = append(p.differences[host], Difference{"failed: " + failedID(drift, id), Quoted(data.Str(comment))})
	}
	for verdict, n := range map[outcome.Verdict]int{outcome.Pending: diffs.Len(), outcome.Failed: failed.Len()} {
		p.states[verdict] += n
		p.hosts[verdict] += min(n, 1)
	}
	if p.differences[host] == nil {
		p.untouched++
	}
}

// planPage shows only what changes or fails, each difference once, and then the totals.
func (p *Printer) planPage() string {
	if p.plan == nil {
		return "No changes: there are no hosts."
	}
	page := page{options: p.options}
	page.shared(Share(p.plan.differences))
	var totals []string
	for _, kind := range []struct {
		verdict outcome.Verdict
		words   string
		color   color
	}{{outcome.Pending, "to change", boldGold}, {outcome.Changed, "changed", cyan}, {outcome.Failed, "failed", red}} {
		if n := p.plan.states[kind.verdict]; n > 0 {
			totals = append(totals, page.paint(kind.color, fmt.Sprintf("%s %s on %s", Count(n, "state"), kind.words, Count(p.plan.hosts[kind.verdict], "host"))))
		}
	}
	if p.plan.broken > 0 {
		totals = append(totals, page.paint(red, Count(p.plan.broken, "host")+" did not run"))
	}
	label := "Total: "
	switch {
	case p.plan.states[outcome.Pending] > 0:
		label = "Plan: "
	case p.plan.untouched == p.hosts:
		label = "No changes: "
	}
	page.line(label, strings.Join(append(totals, Count(p.plan.untouched, "host")+" unchanged"), ", "), ".")
	return page.String()
}
