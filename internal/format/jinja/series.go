package jinja

import (
	"slices"

	"github.com/xssh/xssh/data"
)

type seriesKind uint8

const (
	generatorKind seriesKind = iota
	rangeKind
	setKind
	keysKind
	valuesKind
	itemsKind
)

// series is one of Python's collections that are neither list nor tuple.
type series struct {
	kind   seriesKind
	items  []Value
	of     *data.Map // what a view shows, or a set's members as keys
	bounds [3]int64  // of a range
}

func (s *series) Repr() string { return data.Repr(listOf(s.all())) }

func (s *series) all() []Value {
	switch s.kind {
	case setKind, keysKind:
		return s.of.Keys()
	case valuesKind:
		items := make([]Value, 0, s.of.Len())
		for _, value := range s.of.All() {
			items = append(items, value)
		}
		return items
	case itemsKind:
		items, pairs := make([]Value, 0, s.of.Len()), make(data.Tuple, 0, 2*s.of.Len())
		for key, value := range s.of.All() {
			pairs = append(pairs, key, value)
			items = append(items, slices.Clip(pairs[len(pairs)-2:]))
		}
		return items
	}
	return s.items
}

func (s *series) size() int { return len(s.items) + s.of.Len() }

func (s *series) isSet() bool { return s.kind == setKind || s.kind == keysKind || s.kind == itemsKind }

// NewGenerator returns items as Python's generators hold them: always true, and good for one pass.
func NewGenerator(items []Value) Value { return &series{kind: generatorKind, items: items} }

// NewSet returns a set of the items. Unlike Python's, it keeps their order.
func (c *Call) NewSet(items []Value) Value { return c.run.newSet(items) }

func (r *run) newSet(items []Value) *series {
	members := new(data.Map)
	r.makeItems(4 * len(items))
	for _, item := range items {
		members.Set(r.key(item), nil)
	}
	return &series{kind: setKind, of: members}
}

// IsSet reports whether v is a set.
func IsSet(v Value) bool { return isSeries(v, setKind) }

// IsGenerator reports whether v is a generator.
func IsGenerator(v Value) bool { return isSeries(v, generatorKind) }

func isSeries(v Value, kind seriesKind) bool {
	s, ok := v.(*series)
	return ok && s.kind == kind
}

// record is a group made by groupby: a pair whose two items also have names.
type record struct{ data.Tuple }

func (g *record) Repr() string    { return data.Repr(g.Tuple) }
func (g *record) Names() []string { return []string{"grouper", "list"} }

func (g *record) Member(name string) (Value, bool) {
	if i := slices.Index(g.Names(), name); i >= 0 {
		return g.Tuple[i], true
	}
	return nil, false
}
