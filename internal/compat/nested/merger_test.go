package nested_test

import (
	"math/rand/v2"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

func randomMap(random *rand.Rand, depth int) *data.Map {
	scalars := []data.Value{nil, true, false, int64(1), 1.0, int64(0), 1.5, "a", "b", int64(1 << 60), float64(1 << 60)}
	m := &data.Map{Aggregate: random.IntN(4) > 0}
	for range random.IntN(4) {
		value := scalars[random.IntN(len(scalars))]
		switch kind := random.IntN(8); {
		case depth == 0:
		case kind < 4:
			value = randomMap(random, depth-1)
		case kind < 7:
			value = &data.List{Items: []data.Value{value, randomMap(random, 0), value}, Aggregate: random.IntN(4) > 0}
		}
		m.Set(random.IntN(2), value)
	}
	return m
}

func TestMergerGivesWhatMergeDoesAndChangesNoLayer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	strategies := []nested.Strategy{nested.Recurse, nested.Overwrite, nested.Aggregate, nested.None, nested.Pair}
	for round := range 2000 {
		strategy, joinLists := strategies[round%len(strategies)], round%2 == 0
		layers := data.NewList(randomMap(random, 3), randomMap(random, 3), randomMap(random, 3), randomMap(random, 3))
		before := data.Repr(layers)
		merger := nested.NewMerger(strategy, joinLists)
		got := layers.Items[0].(*data.Map)
		want := got
		for range 8 {
			upper := layers.Items[random.IntN(len(layers.Items))].(*data.Map)
			got, want = merger.Merge(got, upper), nested.Merge(want, upper, strategy, joinLists)
			if data.Repr(got) != data.Repr(want) {
				t.Fatalf("%s of %s:\n got %v\nwant %v", strategy, before, got, want)
			}
		}
		if after := data.Repr(layers); after != before {
			t.Fatalf("%s changed %s to %s", strategy, before, after)
		}
	}
}
