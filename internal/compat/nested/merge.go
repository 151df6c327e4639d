package nested

import (
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
)

// Strategy is one of Salt's ways to merge two maps.
type Strategy string

// The strategies.
const (
	Recurse   Strategy = "recurse"   // maps merge key by key
	Overwrite Strategy = "overwrite" // top-level keys are replaced whole
	Aggregate Strategy = "aggregate" // values tagged !aggregate are joined
	None      Strategy = "none"      // as Recurse, but lists are never joined
	Pair      Strategy = "list"      // a key of both becomes the list of both values
)

// ParseStrategy reads the name of a strategy. "smart" depends on the default renderer.
func ParseStrategy(name, renderer string) (Strategy, error) {
	switch s := Strategy(name); s {
	case "smart", "":
		if renderer[strings.LastIndex(renderer, "|")+1:] == "yamlex" || strings.HasPrefix(renderer, "yamlex_") {
			return Aggregate, nil
		}
		return Recurse, nil
	case Recurse, Overwrite, Aggregate, None, Pair:
		return s, nil
	}
	return "", fmt.Errorf("there is no merging strategy %q; choose smart, recurse, overwrite, aggregate, list or none", name)
}

// Merge returns upper laid over lower. It changes neither, but the result shares values with both.
func Merge(lower, upper *data.Map, strategy Strategy, joinLists bool) *data.Map {
	return (&Merger{strategy: strategy, joinLists: joinLists}).Merge(lower, upper)
}

// Merger lays many maps over one another, at a cost that grows only with what each adds.
type Merger struct {
	strategy  Strategy
	joinLists bool
	// What it has made itself, and so may change. Both are nil for a single merge.
	maps  map[*data.Map]bool
	lists map[*data.List]*joining
}

// NewMerger returns a merger for one pile of maps.
func NewMerger(strategy Strategy, joinLists bool) *Merger {
	return &Merger{strategy, joinLists, map[*data.Map]bool{}, map[*data.List]*joining{}}
}

func (m *Merger) writable(original *data.Map) *data.Map {
	if m.maps[original] {
		return original
	}
	copied := original.Copy()
	if m.maps != nil {
		m.maps[copied] = true
	}
	return copied
}

func (m *Merger) join(first, second *data.List) *data.List {
	j := m.lists[first]
	if j != nil {
		j.add(second)
		return first
	}
	joined := Join(first, second)
	if m.lists != nil {
		m.lists[joined] = &joining{list: joined, members: map[uint64][]data.Value{}}
	}
	return joined
}

// Merge is the function [Merge], except that it uses up a lower that is its own last result.
// No result may be part of an upper.
func (m *Merger) Merge(lower, upper *data.Map) *data.Map {
	strategy := m.strategy
	if strategy != Overwrite && strategy != Aggregate && strategy != Pair {
		return m.recurse(lower, upper)
	}
	merged := m.writable(lower)
	for key, value := range upper.All() {
		below, inBoth := lower.Lookup(key)
		switch {
		case strategy == Pair && !inBoth:
			continue
		case strategy == Pair:
			value = data.NewList(below, value)
		case strategy == Aggregate:
			value = m.aggregate(below, value)
		}
		merged.Set(key, value)
	}
	return merged
}

func (m *Merger) recurse(lower, upper *data.Map) *data.Map {
	merged := m.writable(lower)
	if lower == upper {
		return merged
	}
	for key, value := range upper.All() {
		switch incoming := value.(type) {
		case *data.Map:
			if below := lower.Map(key); below != nil {
				value = m.recurse(below, incoming)
			}
		case *data.List:
			if below, ok := lower.Get(key).(*data.List); ok && m.joinLists && m.strategy != None {
				value = m.join(below, incoming)
			}
		}
		merged.Set(key, value)
	}
	return merged
}

func (m *Merger) aggregate(lower, upper data.Value) data.Value {
	switch incoming := upper.(type) {
	case *data.List:
		if below, ok := lower.(*data.List); ok && below.Aggregate && incoming.Aggregate {
			return m.join(below, incoming)
		}
	case *data.Map:
		below, ok := lower.(*data.Map)
		if !ok || below == incoming {
			break
		}
		kept := incoming
		if below.Aggregate && incoming.Aggregate {
			kept = below
		}
		merged := m.writable(kept)
		for key, value := range incoming.All() {
			merged.Set(key, m.aggregate(below.Get(key), value))
		}
		return merged
	}
	return upper
}
