package reclass

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
)

// ask answers a query. Nodes that ask the same thing share one answer, or a fleet would cost its size squared.
func (r *resolver) ask(q *query, pos diag.Pos) (*value, error) {
	if r.environment == "" {
		return nil, missingError{diag.Errorf(pos, "the query %q cannot be answered for a class name, or for an export that is queried", q.text)}
	}
	operands := make(data.Tuple, len(q.tests))
	for i, t := range q.tests {
		if operands[i] = t.constant; t.parameter == "" {
			continue
		}
		s, err := r.lookUp(r.steps(t.parameter), pos)
		if err == nil {
			operands[i], err = r.finish(s)
		}
		if err != nil {
			return nil, err
		}
		if operands[i] == nil {
			return nil, diag.Errorf(pos, "the query %q compares with %s, which is null", q.text, t.parameter)
		}
	}
	type key struct {
		query                 string
		environment, operands string
	}
	answer, err := memo.Get(&r.known, key{q.text, r.environment, data.Repr(operands)}, func() (*value, error) {
		answer, err := r.answer(q, r.environment, operands)
		return literal(answer, diag.Pos{File: "the query " + q.text}), err
	})
	if err != nil {
		// Not wrapped: another node's unresolved reference is nothing that this node can overwrite.
		return nil, diag.Errorf(pos, "the query %q: %s", q.text, err.Error())
	}
	return answer, nil
}

func (inv *Inventory) answer(q *query, environment string, operands []data.Value) (data.Value, error) {
	peers, err := inv.peers(environment, q.allEnvs)
	if err != nil {
		return nil, err
	}
	names, values := new(data.List), new(data.Map)
	for _, p := range peers {
		if err := p.check(q); err != nil {
			return nil, fmt.Errorf("the node %s: %w", p.name, err)
		}
		if !p.passes(q.tests, operands) {
			continue
		}
		if q.path == nil {
			names.Append(p.name)
		} else if exported, ok := p.export(q.path); ok {
			values.Set(p.name, exported)
		}
	}
	if q.path == nil {
		return names, nil
	}
	return values, nil
}

// peer is what other nodes can see of a node.
type peer struct {
	name    string
	exports *data.Map
	gaps    []gap
}

// peers returns the nodes of one environment, or of all, sorted by name.
func (inv *Inventory) peers(environment string, allEnvs bool) ([]*peer, error) {
	type key string
	if allEnvs {
		environment = ""
	}
	return memo.Get(&inv.known, key(environment), func() ([]*peer, error) {
		names, err := inv.Names()
		if err != nil {
			return nil, err
		}
		var peers []*peer
		for _, name := range names {
			own, _, err := inv.nodeFile(name)
			if err != nil && inv.SkipBrokenNode || err == nil && !allEnvs && cmp.Or(own.environment, inv.Environment) != environment {
				continue
			}
			p, err := inv.peer(name)
			if err != nil {
				return nil, fmt.Errorf("the node %s: %w", name, err)
			}
			peers = append(peers, p)
		}
		return peers, nil
	})
}

// peer resolves a node's exports, and only those parameters that they need.
func (inv *Inventory) peer(name string) (*peer, error) {
	node, err := inv.descend(name, nil)
	if err != nil {
		return nil, err
	}
	p := &peer{name: name}
	p.exports = p.gather(inv.newResolver(node.files, ""), exportsOf(node.files))
	return p, nil
}

// gather resolves a map of exports key by key, so that a fault troubles only the queries that touch it.
func (p *peer) gather(r *resolver, exports *container) *data.Map {
	gathered := new(data.Map)
	for _, item := range exports.items() {
		s, err := r.resolve(item)
		if err == nil && s.kind() == mapKind && s.container.owner == item && len(item.path()) < 32 {
			gathered.Set(item.key, p.gather(r, s.container))
			continue
		}
		var result data.Value
		if err == nil {
			result, err = r.finishCell(item)
		}
		if err == nil && len(r.gaps) > 0 {
			err = r.gaps[0].err
		}
		if err != nil {
			p.gaps = append(p.gaps, gap{item.path(), err})
			// What was left out must not pass for finished when the next export refers to it.
			*r = resolver{Inventory: r.Inventory, parameters: &container{kind: mapKind, owner: new(cell), parts: r.parameters.parts}}
			continue
		}
		gathered.Set(item.key, result)
	}
	return gathered
}

// check returns the fault of an export that the query reads.
func (p *peer) check(q *query) error {
	for _, g := range p.gaps {
		overlaps := func(path []string) bool {
			shared := min(len(path), len(g.path))
			return path != nil && slices.Equal(path[:shared], g.path[:shared])
		}
		if !q.skipBroken && (overlaps(q.path) || slices.ContainsFunc(q.tests, func(t test) bool { return overlaps(t.export) })) {
			return g.err
		}
	}
	return nil
}

// passes applies the tests from left to right. One on a missing export is false, even with !=.
func (p *peer) passes(tests []test, operands []data.Value) bool {
	passed := true
	for i, t := range tests {
		exported, ok := p.export(t.export)
		holds := ok && data.Equal(exported, operands[i]) != t.negated
		if t.either {
			passed = passed || holds
		} else {
			passed = passed && holds
		}
	}
	return passed
}

func (p *peer) export(path []string) (data.Value, bool) {
	within := p.exports
	for _, step := range path[:len(path)-1] {
		within = within.Map(step)
	}
	return within.Lookup(path[len(path)-1])
}
