package data

import (
	"cmp"
	"math"
	"math/big"
	"slices"
)

// A template can put a list inside itself, so recursion needs a floor.
const deepestCompared = 1000

// Equal reports whether Python would take a and b as equal. Numbers and booleans
// compare by value, maps whatever their order, and a list never equals a tuple.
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
		if a == b { // the usual case, spared exact arithmetic; NaN differs from itself here too
			return true
		}
		order, ok := compareNumbers(a, b)
		return ok && order == 0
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

func equalItems(a, b []Value, depth int) bool {
	return slices.EqualFunc(a, b, func(x, y Value) bool { return equal(x, y, depth+1) })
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

// Compare returns -1, 0 or +1 as Python would put a before, level with or after b.
// It orders two numbers, two texts, two [Bytes], two tuples or two lists.
// For any other pair, and for NaN, ok is false.
func Compare(a, b Value) (order int, ok bool) { return compare(a, b, 0) }

func compare(a, b Value, depth int) (int, bool) {
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			return cmp.Compare(x, y), true
		}
	case Bytes:
		if y, ok := b.(Bytes); ok {
			return cmp.Compare(x, y), true
		}
	case Tuple:
		if y, ok := b.(Tuple); ok {
			return compareItems(x, y, depth)
		}
	case *List:
		if y, ok := b.(*List); ok && depth <= deepestCompared {
			return compareItems(x.Items, y.Items, depth)
		}
	}
	return compareNumbers(a, b)
}

func compareItems(a, b []Value, depth int) (int, bool) {
	for i := range min(len(a), len(b)) {
		if !equal(a[i], b[i], depth+1) {
			return compare(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b)), true
}

func compareNumbers(a, b Value) (int, bool) {
	if x, ok := a.(int64); ok {
		if y, ok := b.(int64); ok {
			return cmp.Compare(x, y), true
		}
	}
	if x, y := exact(a), exact(b); x != nil && y != nil {
		return x.Cmp(y), true
	}
	return 0, false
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
