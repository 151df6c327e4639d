package nested

import (
	"hash/maphash"
	"slices"

	"github.com/xssh/xssh/data"
)

// joining is a list that a [Merger] has made, and goes on adding to.
type joining struct {
	list    *data.List
	settled int // how many items are copies, and in members
	members map[uint64][]data.Value
}

// add is [Join], in place.
func (j *joining) add(second *data.List) {
	for ; j.settled < len(j.list.Items); j.settled++ {
		item := data.Clone(j.list.Items[j.settled])
		key := fingerprint(item, 0)
		j.list.Items[j.settled], j.members[key] = item, append(j.members[key], item)
	}
	for _, item := range second.Items {
		if !slices.ContainsFunc(j.members[fingerprint(item, 0)], func(other data.Value) bool { return data.Equal(item, other) }) {
			j.list.Items = append(j.list.Items, item)
		}
	}
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is the same for values that are equal.
func fingerprint(v data.Value, depth int) (sum uint64) {
	const deepest = 4 // a value may hold itself
	if depth > deepest {
		return 0
	}
	switch v := v.(type) {
	case string:
		return maphash.String(fingerprintSeed, v)
	case bool:
		if v {
			return 1
		}
	case int64:
		if v > -1<<53 && v < 1<<53 {
			return uint64(v)
		}
	case float64:
		if v > -1<<53 && v < 1<<53 {
			return uint64(int64(v))
		}
	case *data.Map:
		for key, value := range v.All() {
			sum += fingerprint(key, depth+1) + 31*fingerprint(value, depth+1)
		}
	case *data.List, data.Tuple:
		items, _ := data.Items(v)
		for _, item := range items {
			sum = 31*sum + fingerprint(item, depth+1)
		}
	}
	return sum
}
