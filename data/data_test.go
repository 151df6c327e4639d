package data

import (
	"math"
	"math/big"
	"testing"
)

func TestReprIsPythons(t *testing.T) {
	loop := NewList(1)
	loop.Append(loop)
	for want, value := range map[string]Value{
		`{'a': [1, None, True], (1,): b'\xff'}`: NewMap("a", NewList(1, nil, true), Tuple{int64(1)}, Bytes("\xff")),
		`["it's", '\'"', 'é\n\x00\u200b']`:      NewList("it's", `'"`, "é\n\x00\u200b"),
		`[1.0, 0.0001, 1e-05, 1e+16, -inf]`:     NewList(1.0, 0.0001, 0.00001, 1e16, math.Inf(-1)),
		`[1, [...]]`:                            loop,
		`{'a': [2], 'b': [3]}`:                  From(map[string][]uint16{"b": {3}, "a": {2}}),
	} {
		if got := Repr(value); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestKeysKeepTheirOrderAndPythonsEquality(t *testing.T) {
	for _, size := range []int{2, 40} { // below and above the size at which a map gets an index
		m := new(Map)
		for i := range size {
			m.Set(i, i)
		}
		m.Set(true, "one")
		m.Delete(0.0)
		m.Set(0, "last")
		if keys := m.Keys(); len(keys) != size || keys[0] != int64(1) || m.Get(1.0) != "one" || keys[size-1] != int64(0) || m.Has("1") {
			t.Errorf("got %s", m)
		}
	}
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	if !Equal(huge, math.Pow(2, 70)) || Equal(int64(1<<53+1), float64(1<<53)) || Equal(NewList(1), Tuple{int64(1)}) {
		t.Error("Equal is not Python's")
	}
}

func TestCloneSharesNothingAndReadsNothingLazy(t *testing.T) {
	reads := 0
	original := NewMap("list", NewList(1))
	original.SetLazy("costly", func() Value { reads++; return NewList(2) })
	original.Set("self", original)
	copied := Clone(original)
	if reads != 0 {
		t.Error("Clone read a lazy value")
	}
	copied.Get("list").(*List).Append(9)
	copied.Get("costly").(*List).Append(9)
	if got := Repr(original); got != "{'list': [1], 'costly': [2], 'self': {...}}" || reads != 1 {
		t.Errorf("got %s after %d reads", got, reads)
	}
}

func TestCopiesOfALargeMapChangeApart(t *testing.T) {
	original := MakeMap(20)
	for i := range 20 {
		original.Set(i, i)
	}
	grown, shrunk := original.Copy(), original.Copy()
	grown.Set("new", 1)
	shrunk.Delete(0)
	original.Set("late", 2)
	got := NewList(grown.Get("new"), grown.Has("late"), grown.Get(5), shrunk.Has("new"), shrunk.Get(5), original.Has("new"), original.Get(0), original.Get("late"))
	if want := "[1, False, 5, False, 5, False, 0, 2]"; got.String() != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestAKeyIsFoundAsItWasSet(t *testing.T) {
	type name string
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	for _, pair := range [][2]any{
		{name("a"), "a"}, {uint32(7), 7.0}, {float32(0.5), 0.5}, {big.NewInt(3), 3}, {huge, math.Pow(2, 70)},
		{[]byte("a"), Bytes("a")}, {nil, nil}, {math.Inf(1), math.Inf(1)},
	} {
		for _, set := range pair {
			if m := NewMap(set, 1); !m.Has(pair[0]) || !m.Has(pair[1]) || m.Has("other") {
				t.Errorf("%s lacks %#v or %#v", m, pair[0], pair[1])
			}
		}
	}
}

func TestCompareIsPythons(t *testing.T) {
	for _, pair := range [][2]Value{
		{false, 0.5}, {float64(1 << 53), int64(1<<53 + 1)}, {new(big.Int).Lsh(big.NewInt(1), 70), math.Inf(1)},
		{"Z", "a"}, {Bytes("a"), Bytes("b")}, {Tuple{nil}, Tuple{nil, nil}}, {NewList(1, "a"), NewList(1.0, "b")},
	} {
		less, ok := Compare(pair[0], pair[1])
		if greater, _ := Compare(pair[1], pair[0]); less != -1 || greater != 1 || !ok {
			t.Errorf("%s: got %d and %d, %t", Repr(Tuple(pair[:])), less, greater, ok)
		}
	}
	loop, other := NewList(), NewList()
	loop.Append(loop)
	other.Append(other)
	for _, pair := range [][2]Value{{"1", int64(1)}, {nil, nil}, {math.NaN(), 1.0}, {NewList(), Tuple{}}, {NewMap(), NewMap()}, {loop, other}} {
		if _, ok := Compare(pair[0], pair[1]); ok {
			t.Errorf("%s has an order", Repr(Tuple(pair[:])))
		}
	}
}
