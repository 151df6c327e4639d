package nested

import (
	"slices"

	"github.com/xssh/xssh/data"
)

// Update merges from into dest, in place, and returns dest. Maps merge key by
// key. Lists are replaced, or with joinLists gain the items that they lack.
// Afterwards dest shares values with from: clone from first if it lives on.
func Update(dest, from *data.Map, joinLists bool) *data.Map {
	if dest == from {
		return dest
	}
	for key, value := range from.All() {
		if dest.IsLazy(key) {
			dest.Set(key, value)
			continue
		}
		switch incoming := value.(type) {
		case *data.Map:
			if existing := dest.Map(key); existing != nil {
				value = Update(existing, incoming, joinLists)
			}
		case *data.List:
			if existing, ok := dest.Get(key).(*data.List); ok && joinLists {
				value = Join(existing, incoming)
			}
		}
		dest.Set(key, value)
	}
	return dest
}

// Join returns a new list: first's items, then those of second that first lacks.
func Join(first, second *data.List) *data.List {
	joined := data.Clone(first)
	for _, item := range second.Items {
		if !slices.ContainsFunc(first.Items, func(other data.Value) bool { return data.Equal(item, other) }) {
			joined.Items = append(joined.Items, item)
		}
	}
	return joined
}
