package nested

import (
	"math/big"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestJoinLeavesOutWhatPythonTakesAsEqual(t *testing.T) {
	huge := new(big.Int).Lsh(big.NewInt(1), 70)
	first := data.NewList(1, 0, "a", huge, data.NewMap("x", 1, "y", []int{2}), data.NewList(1, 2))
	second := data.NewList(true, false, 1.0, "a", float64(1<<70), data.NewMap("y", []float64{2}, "x", true), data.NewList(1, 2),
		1.5, nil, "b", "b", data.NewList(2, 1), data.NewMap("x", 1))
	added := data.NewList(Join(first, second).Items[len(first.Items):]...)
	if want := "[1.5, None, 'b', 'b', [2, 1], {'x': 1}]"; added.String() != want {
		t.Errorf("added %s, not %s", added, want)
	}
}
