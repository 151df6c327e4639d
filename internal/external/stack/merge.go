package stack

import (
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
)

// marker is the key, in a map or in the first item of a list, that names how to merge it.
const marker = "__"

// The strategies.
const (
	mergeLast  = "merge-last"
	mergeFirst = "merge-first"
	overwrite  = "overwrite"
	remove     = "remove"
)

// takeStrategy removes the marker from a map or list, and returns what it named.
func takeStrategy(v data.Value) data.Value {
	switch t := v.(type) {
	case *data.Map:
		if strategy, ok := t.Lookup(marker); ok {
			t.Delete(marker)
			return strategy
		}
	case *data.List:
		if len(t.Items) == 0 {
			break
		}
		if first, _ := t.Items[0].(*data.Map); first.Has(marker) {
			t.Items = t.Items[1:]
			return first.Get(marker)
		}
	}
	return mergeLast
}

func unknownStrategy(name data.Value) error {
	return fmt.Errorf("there is no merging strategy %s; choose merge-last, merge-first, overwrite or remove", data.Repr(name))
}

// unmarked removes the markers from a value that has nothing to merge with.
func unmarked[T data.Value](v T) T {
	takeStrategy(v)
	if m, ok := any(v).(*data.Map); ok {
		for _, inner := range m.All() {
			unmarked(inner)
		}
	}
	return v
}

// mergeMaps merges incoming into stack. It changes both.
func mergeMaps(stack, incoming *data.Map) (*data.Map, error) {
	strategy := takeStrategy(incoming)
	switch strategy {
	case overwrite:
		return unmarked(incoming), nil
	case remove:
		for _, key := range incoming.Keys() {
			stack.Delete(key)
		}
		return stack, nil
	case mergeLast, mergeFirst:
	default:
		return nil, unknownStrategy(strategy)
	}
	for key, upper := range incoming.All() {
		lower, inBoth := stack.Lookup(key)
		if inBoth && strategy == mergeFirst {
			lower, upper = unmarked(upper), lower
		}
		merged, err := mergeValues(lower, upper)
		if err != nil {
			return nil, fmt.Errorf("%v: %w", key, err)
		}
		stack.Set(key, merged)
	}
	return stack, nil
}

func mergeValues(lower, upper data.Value) (data.Value, error) {
	switch incoming := upper.(type) {
	case *data.Map:
		if stack, ok := lower.(*data.Map); ok {
			return mergeMaps(stack, incoming)
		}
	case *data.List:
		if stack, ok := lower.(*data.List); ok {
			return mergeLists(stack, incoming)
		}
	}
	return unmarked(upper), nil
}

func mergeLists(stack, incoming *data.List) (*data.List, error) {
	switch strategy := takeStrategy(incoming); strategy {
	case overwrite:
		return incoming, nil
	case remove:
		return &data.List{Items: slices.DeleteFunc(slices.Clone(stack.Items), func(item data.Value) bool {
			return slices.ContainsFunc(incoming.Items, func(unwanted data.Value) bool { return data.Equal(item, unwanted) })
		})}, nil
	case mergeFirst:
		return &data.List{Items: slices.Concat(incoming.Items, stack.Items)}, nil
	case mergeLast:
		return &data.List{Items: slices.Concat(stack.Items, incoming.Items)}, nil
	default:
		return nil, unknownStrategy(strategy)
	}
}
