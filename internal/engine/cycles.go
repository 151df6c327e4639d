package engine

import (
	"fmt"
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

// awaits returns the phase that the nodes of a need must have passed before
// their dependant can enter phase p, and false if they do not hold it up.
func (n need) awaits(p phase) (phase, bool) {
	if n.kind == "prereq" {
		return predicting, true
	}
	return applying, n.kind != "prerequired" || p == applying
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
		awaited, waits := need.awaits(p)
		if !waits {
			continue
		}
		s.path = append(s.path, hop{n, p, need.kind})
		for _, g := range need.groups {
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
