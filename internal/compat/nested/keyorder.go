package nested

import (
	"slices"

	"github.com/xssh/xssh/data"
)

// SortedKeys returns the keys in ascending order. If Python could not compare
// them, as with text beside numbers, it returns them in the map's order, and false.
func SortedKeys(m *data.Map) ([]data.Value, bool) {
	keys, sortable := m.Keys(), true
	slices.SortStableFunc(keys, func(a, b data.Value) int {
		order, ok := data.Compare(a, b)
		sortable = sortable && ok
		return order
	})
	if !sortable {
		return m.Keys(), false
	}
	return keys, true
}
