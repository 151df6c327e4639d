package nested

import "github.com/xssh/xssh/data"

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
