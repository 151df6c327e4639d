package engine

import (
	"fmt"
	"iter"
	"slices"
	"strings"
)

// A node is visited in two phases, since prereq asks what it would do before it does it.
type phase int

const (
	applying phase = iota
	predicting
	phases
)

// awaits yields the groups of a need that hold n up before it can enter phase
// p, each with the phase that its members must have passed.
func (n *node) awaits(need need, p phase) iter.Seq2[*group, phase] {
	return func(yield func(*group, phase) bool) {
		if need.kind == "prerequired" && p == predicting {
			return
		}
		for _, g := range need.groups {
			awaited := applying
			if need.kind == "prereq" || p == predicting && n.sharesPrereqWith(g) {
				awaited = predicting
			}
			if !yield(g, awaited) {
				return
			}
		}
	}
}

// sharesPrereqWith reports whether one prereq names both n and a member of g,
// which therefore cannot really run before n has been predicted.
func (n *node) sharesPrereqWith(g *group) bool {
	return slices.ContainsFunc(g.members, func(member *node) bool {
		return slices.ContainsFunc(member.precededBy, func(other *node) bool { return slices.Contains(n.precededBy, other) })
	})
}

type mark uint8

const (
	unvisited mark = iota
	onPath
	cleared
)

type hop struct {
	node  *node
	phase phase
	kind  string // the requisite being followed
}

// cycleSearch walks the graph as a run would, and gives a fault to the first node of each cycle.
type cycleSearch struct{ path []hop }

func (s *cycleSearch) visit(n *node, p phase) {
	switch n.marks[p] {
	case onPath:
		s.report(n, p)
		return
	case cleared:
		return
	}
	n.marks[p] = onPath
	for _, need := range n.needs {
		s.path = append(s.path, hop{n, p, need.kind})
		for g, awaited := range n.awaits(need, p) {
			if g.marks[awaited] == cleared {
				continue
			}
			for _, member := range g.members {
				s.visit(member, awaited)
			}
			g.marks[awaited] = cleared
		}
		s.path = s.path[:len(s.path)-1]
	}
	n.marks[p] = cleared
}

func (s *cycleSearch) report(n *node, p phase) {
	if len(n.faults) > 0 {
		return // one is enough to stop the run, and a tangle has very many
	}
	var text strings.Builder
	for _, h := range s.path[slices.IndexFunc(s.path, func(h hop) bool { return h.node == n && h.phase == p }):] {
		fmt.Fprintf(&text, "%s -%s-> ", h.node.label(), h.kind)
	}
	n.fault(fmt.Errorf("the requisites form a cycle: %s%s", text.String(), n.label()))
}
