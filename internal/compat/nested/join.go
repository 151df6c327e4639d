package nested

import (
	"hash/maphash"
	"slices"

	"github.com/xssh/xssh/data"
)

// Join returns a new list: first's items, then those of second that first lacks.
func Join(first, second *data.List) *data.List {
	const levels = 4 // a value may be inside itself
	had := make(map[uint64][]data.Value, len(first.Items))
	for _, item := range first.Items {
		sum := hash(item, levels)
		had[sum] = append(had[sum], item)
	}
	joined := data.Clone(first)
	for _, item := range second.Items {
		if !slices.ContainsFunc(had[hash(item, levels)], func(other data.Value) bool { return data.Equal(item, other) }) {
			joined.Items = append(joined.Items, item)
		}
	}
	return joined
}

var seed = maphash.MakeSeed()

// hash is the same for values that are [data.Equal], such as 1, 1.0 and True, or two maps in different orders.
func hash(v data.Value, levels int) (sum uint64) {
	if levels == 0 {
		return 0
	}
	switch v := v.(type) {
	case string:
		return maphash.String(seed, v)
	case *data.Map:
		for key, value := range v.All() {
			sum += maphash.Comparable(seed, [2]uint64{hash(key, levels-1), hash(value, levels-1)})
		}
	case *data.List, data.Tuple:
		items, _ := data.Items(v)
		for _, item := range items {
			sum = maphash.Comparable(seed, [2]uint64{sum, hash(item, levels-1)})
		}
	case bool:
		if v {
			return 1
		}
	case int64:
		return hash(float64(v), levels)
	case float64:
		if v > -1<<63 && v < 1<<63 { // what is larger may equal a big integer
			return uint64(int64(v))
		}
	}
	return sum
}
