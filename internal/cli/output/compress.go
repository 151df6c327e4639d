package output

import (
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// compress shows as one the states that an id makes with names, where they share a result.
func compress(states []outcome.State) []outcome.State {
	type likeness struct{ function, id, sls, result string }
	var groups [][]outcome.State
	places := map[likeness]int{}
	for _, s := range states {
		key := likeness{s.Function, s.ID, s.SLS, verdicts[s.Verdict].result}
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], s)
	}
	shown := make([]outcome.State, len(groups))
	for i, group := range groups {
		if shown[i] = group[0]; len(group) > 1 {
			shown[i] = join(group)
		}
	}
	return shown
}

// join keeps the first state's comment, adds up the times, and lists the changes by name.
func join(group []outcome.State) outcome.State {
	all, changes := group[0], new(data.Map)
	all.Name = fmt.Sprintf("state_compressed_%s_%s_%s", all.SLS, all.ID, verdicts[all.Verdict].result)
	all.ID = fmt.Sprintf("%s (%d)", all.ID, len(group))
	if data.Truth(all.Changes) {
		changes.Set(group[0].Name, all.Changes)
	}
	for _, s := range group[1:] {
		all.Milliseconds = round(all.Milliseconds+s.Milliseconds, 3)
		if data.Truth(s.Changes) {
			changes.Set(s.Name, s.Changes)
			all.Changes, all.Verdict = data.NewMap("compressed changes", changes), s.Verdict
		}
	}
	all.Return = all.Return.Copy()
	all.Return.Set("duration", all.Milliseconds)
	return all
}
