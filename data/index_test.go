package data_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestMapAgreesWithAListOfPairs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Each row is spellings of one key.
	keys := [][]data.Value{{nil}, {true, int64(1), 1.0}, {0.5}, {data.Bytes("7")}, {data.Tuple{"a", int64(1)}, data.Tuple{"a", true}}}
	for i := range int64(60) {
		keys = append(keys, []data.Value{fmt.Sprint(i)}, []data.Value{i + 2, float64(i + 2)})
	}
	m, values := new(data.Map), map[int]data.Value{}
	var order []int
	for step := range int64(20_000) {
		row := random.IntN(len(keys))
		key := keys[row][random.IntN(len(keys[row]))]
		_, had := values[row]
		// Phases of growth and of decay take the map across the size at which it is indexed.
		if random.IntN(20) < 1+18*int(step/2000%2) {
			if m.Delete(key) != had {
				t.Fatalf("step %d: deleting %v, which was there: %v", step, key, had)
			}
			delete(values, row)
			order = slices.DeleteFunc(order, func(other int) bool { return other == row })
		} else {
			m = m.Copy()
			m.Set(key, step)
			if values[row] = step; !had {
				order = append(order, row)
			}
		}
		probe := random.IntN(len(keys))
		if got := m.Get(keys[probe][0]); got != values[probe] || m.Len() != len(order) {
			t.Fatalf("step %d: %v is %v, want %v; %d keys, want %d", step, keys[probe][0], got, values[probe], m.Len(), len(order))
		}
	}
	for i, key := range m.Keys() {
		if !data.Equal(key, keys[order[i]][0]) {
			t.Errorf("key %d is %v, want %v", i, key, keys[order[i]][0])
		}
	}
}
