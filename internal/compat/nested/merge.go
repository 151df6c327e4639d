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
	if strategy != Overwrite && strategy != Aggregate && strategy != Pair {
		return recurse(lower, upper, joinLists && strategy != None)
	}
	merged := lower.Copy()
	for key, value := range upper.All() {
		below, inBoth := lower.Lookup(key)
		switch {
		case strategy == Pair && !inBoth:
			continue
		case strategy == Pair:
			value = data.NewList(below, value)
		case strategy == Aggregate:
			value = aggregate(below, value)
		}
		merged.Set(key, value)
	}
	return merged
}

func recurse(lower, upper *data.Map, joinLists bool) *data.Map {
	merged := lower.Copy()
	if lower == upper {
		return merged
	}
	for key, value := range upper.All() {
		switch incoming := value.(type) {
		case *data.Map:
			if below := lower.Map(key); below != nil {
				value = recurse(below, incoming, joinLists)
			}
		case *data.List:
			if below, ok := lower.Get(key).(*data.List); ok && joinLists {
				value = Join(below, incoming)
			}
		}
		merged.Set(key, value)
	}
	return merged
}

func aggregate(lower, upper data.Value) data.Value {
	switch incoming := upper.(type) {
	case *data.List:
		if below, ok := lower.(*data.List); ok && below.Aggregate && incoming.Aggregate {
			return Join(below, incoming)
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
		merged := kept.Copy()
		for key, value := range incoming.All() {
			merged.Set(key, aggregate(below.Get(key), value))
		}
		return merged
	}
	return upper
}
