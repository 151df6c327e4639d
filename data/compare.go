package data

import (
	"math"
	"math/big"
)

// A template can put a list inside itself, so recursion needs a floor.
const deepestCompared = 1000

// Equal reports whether Python would take a and b as equal.
func Equal(a, b Value) bool { return equal(a, b, 0) }

func equal(a, b Value, depth int) bool {
	if depth > deepestCompared {
		return false
	}
	switch x := a.(type) {
	case string:
		y, ok := b.(string)
		return ok && x == y
	case bool, int64, float64, *big.Int:
		if i, ok := a.(int64); ok {
			if j, ok := b.(int64); ok {
				return i == j
			}
		}
		p, q := exact(a), exact(b)
		return p != nil && q != nil && p.Cmp(q) == 0
	case Tuple:
		y, ok := b.(Tuple)
		return ok && equalItems(x, y, depth)
	case *List:
		y, ok := b.(*List)
		return ok && (x == y || equalItems(x.Items, y.Items, depth))
	case *Map:
		y, ok := b.(*Map)
		return ok && (x == y || equalMaps(x, y, depth))
	}
	return a == b
}

// exact returns a number without rounding, or nil for NaN and what is not a number.
func exact(v Value) *big.Float {
	switch n := v.(type) {
	case bool:
		return new(big.Float).SetInt64(identity(n).(int64))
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

func equalItems(a, b []Value, depth int) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !equal(a[i], b[i], depth+1) {
			return false
		}
	}
	return true
}

func equalMaps(a, b *Map, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, value := range a.All() {
		if other, ok := b.Lookup(key); !ok || !equal(value, other, depth+1) {
			return false
		}
	}
	return true
}
