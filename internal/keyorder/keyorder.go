// Package keyorder sorts a map's keys as Python does, for the writers whose text must match Python's.
package keyorder

import (
	"cmp"
	"math"
	"math/big"
	"slices"

	"github.com/xssh/xssh/data"
)

// Sorted returns the keys in ascending order. If Python could not compare
// them, as with text beside numbers, it returns them in the map's order, and false.
func Sorted(m *data.Map) ([]data.Value, bool) {
	keys, sortable := m.Keys(), true
	slices.SortStableFunc(keys, func(a, b data.Value) int {
		order, ok := compare(a, b)
		sortable = sortable && ok
		return order
	})
	if !sortable {
		return m.Keys(), false
	}
	return keys, true
}

func compare(a, b data.Value) (int, bool) {
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return cmp.Compare(x, y), ok
	case data.Bytes:
		y, ok := b.(data.Bytes)
		return cmp.Compare(x, y), ok
	case data.Tuple:
		y, ok := b.(data.Tuple)
		for i := range min(len(x), len(y)) {
			if !data.Equal(x[i], y[i]) {
				return compare(x[i], y[i])
			}
		}
		return cmp.Compare(len(x), len(y)), ok
	}
	x, y := number(a), number(b)
	if x == nil || y == nil {
		return 0, false
	}
	return x.Cmp(y), true
}

func number(v data.Value) *big.Float {
	switch n := v.(type) {
	case bool:
		if n {
			return big.NewFloat(1)
		}
		return new(big.Float)
	case int64:
		return new(big.Float).SetInt64(n)
	case *big.Int:
		return new(big.Float).SetInt(n)
	case float64:
		if !math.IsNaN(n) {
			return big.NewFloat(n)
		}
	}
	return nil
}
