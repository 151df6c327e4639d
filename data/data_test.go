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
