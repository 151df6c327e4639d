package snapshot

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/machine/relocate"
)

// Changes is how what a host would get has changed. The lists hold state ids.
type Changes struct {
	Added, Removed, Changed, Unknown []string
	// Differs is false if the host is sure to get the same. What is unknown counts if any of its inputs differs.
	Differs bool
	// Text has a section for each difference: a title, and lines that start with a space, +, -, @ or \.
	Text string
}

// Note adds a section to the text.
func (c *Changes) Note(title, lines string) { c.Text += section(title, lines) }

func section(title, lines string) string { return printable.Line(title) + "\n" + lines }

// Quoted returns texts as the lines of a section.
func Quoted(texts ...string) string {
	var lines strings.Builder
	for _, text := range texts {
		for line := range strings.SplitSeq(strings.TrimSuffix(text, "\n"), "\n") {
			lines.WriteString(" " + line + "\n")
		}
	}
	return lines.String()
}

// Side is a snapshot in a comparison.
type Side struct {
	*Snapshot // nil for a host that is not there
	// Blind says that it may lack states which the other side has, since some SLS needs the host.
	Blind bool
}

func (s Side) states() []State {
	if s.Snapshot == nil {
		return nil
	}
	return s.States
}

// hides returns what tells whether the side may have states of an SLS that it could not compile.
func (s Side) hides() func(sls string) bool {
	compiled := map[string]bool{}
	for i := 0; s.Blind && i < len(s.states()); i++ {
		compiled[s.States[i].Low.Text("__sls__")] = true
	}
	return func(sls string) bool { return s.Blind && !compiled[sls] }
}

type comparer struct {
	ctx           context.Context
	before, after Side
	move          relocate.Move
	text          strings.Builder
	differs       bool
	// The ids, in the order in which they were met.
	touched, unknown data.Map
}

// Compare tells what has changed from one snapshot of a host to another.
func Compare(ctx context.Context, before, after Side) Changes {
	c := &comparer{ctx: ctx, before: before, after: after}
	if before.Snapshot != nil {
		c.move = relocate.Of(before.env.Opts)
	}
	old, now := before.states(), after.states()
	partners, hiddenBefore, hiddenAfter := pair(old, now), before.hides(), after.hides()
	moved, kept := outOfOrder(partners), make([]bool, len(old))
	for i, partner := range partners {
		if partner < 0 {
			c.alone(&now[i], "added", hiddenBefore)
			continue
		}
		kept[partner] = true
		c.compareStates(&old[partner], &now[i])
		if moved[i] {
			c.report("changed", &now[i], "its place in the order", "-"+placeOf(old, partner)+"\n+"+placeOf(now, i)+"\n")
		}
	}
	for i := range old {
		if !kept[i] {
			c.alone(&old[i], "removed", hiddenAfter)
		}
	}
	changes := Changes{Differs: c.differs, Text: c.text.String()}
	for id := range c.unknown.All() {
		changes.Unknown = append(changes.Unknown, id.(string))
	}
	if c.touched.Len() == 0 {
		return changes
	}
	inOld, inNew := idsOf(old), idsOf(now)
	for key := range c.touched.All() {
		switch id := key.(string); {
		case !inOld[id]:
			changes.Added = append(changes.Added, id)
		case !inNew[id]:
			changes.Removed = append(changes.Removed, id)
		default:
			changes.Changed = append(changes.Changed, id)
		}
	}
	return changes
}

func idsOf(states []State) map[string]bool {
	ids := make(map[string]bool, len(states))
	for i := range states {
		ids[states[i].ID()] = true
	}
	return ids
}

// report records a certain difference.
func (c *comparer) report(verb string, s *State, what, lines string) {
	c.differs = true
	c.touched.Set(s.ID(), true)
	c.say(verb, s, what, lines)
}

func (c *comparer) say(verb string, s *State, what, lines string) {
	title := fmt.Sprintf("%s: %s (%s)", verb, s.ID(), s.Chunk.Function())
	if what != "" {
		title += ": " + what
	}
	c.text.WriteString(section(title, lines))
}

// alone records a state that the other side lacks.
func (c *comparer) alone(s *State, verb string, mayHide func(sls string) bool) {
	if mayHide(s.Low.Text("__sls__")) {
		c.differs = true
		c.unknown.Set(s.ID(), true)
		c.say("unknown", s, "", Quoted("the other version of the tree may have it in an SLS that cannot be compiled without the host"))
		return
	}
	if verb == "removed" {
		c.report(verb, s, "", c.argumentsDiff(s, nil))
		return
	}
	c.report(verb, s, "", c.argumentsDiff(nil, s))
	for i := range s.Parts {
		c.compareParts(verb, nil, s, nil, &s.Parts[i])
	}
}

// pair returns, for each new state, the place of the old one that it continues, or -1.
func pair(old, now []State) []int {
	partners, taken, left := make([]int, len(now)), make([]bool, len(old)), 0
	for i := range now {
		if partners[i] = -1; i < len(old) && sameTag(&old[i], &now[i]) {
			partners[i], taken[i] = i, true
		} else {
			left++
		}
	}
	if left == 0 {
		return partners
	}
	// A state stays the same one when its name or its function changes, unless its id has several.
	for _, keyOf := range []func(*State) string{(*State).Tag, func(s *State) string { return s.Low.Text("state") + "." + s.ID() }} {
		olds, news := map[string][]int{}, map[string][]int{}
		for i := range old {
			if !taken[i] {
				olds[keyOf(&old[i])] = append(olds[keyOf(&old[i])], i)
			}
		}
		for i := range now {
			if partners[i] < 0 {
				news[keyOf(&now[i])] = append(news[keyOf(&now[i])], i)
			}
		}
		for key, places := range news {
			if len(places) == 1 && len(olds[key]) == 1 {
				partners[places[0]], taken[olds[key][0]] = olds[key][0], true
			}
		}
	}
	return partners
}

func sameTag(a, b *State) bool {
	return a.ID() == b.ID() && a.Low.Text("name") == b.Low.Text("name") && a.Low.Text("state") == b.Low.Text("state") && a.Low.Text("fun") == b.Low.Text("fun")
}

// outOfOrder marks the fewest states whose moves explain the new order: all but a longest increasing run of partners.
func outOfOrder(partners []int) []bool {
	moved, previous := make([]bool, len(partners)), make([]int, len(partners))
	var ends []int // of the best run of each length
	for i, partner := range partners {
		if partner < 0 {
			continue
		}
		length, _ := slices.BinarySearchFunc(ends, partner, func(end, partner int) int { return partners[end] - partner })
		if moved[i], previous[i] = true, -1; length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			moved[i] = false
		}
	}
	return moved
}

func placeOf(states []State, i int) string {
	if i == 0 {
		return "first"
	}
	earlier := &states[i-1]
	label := earlier.ID()
	if label == states[i].ID() {
		label = earlier.Low.Text("name")
	}
	return printable.Line(fmt.Sprintf("after %s (%s)", label, earlier.Chunk.Function()))
}
