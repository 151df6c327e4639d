package nested

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestSorted(t *testing.T) {
	for want, m := range map[string]*data.Map{
		"((False, 1.5, 2, 10), True)": data.NewMap(10, 0, 2, 0, 1.5, 0, false, 0),
		"(('b', 1, 'a'), False)":      data.NewMap("b", 0, 1, 0, "a", 0),
	} {
		keys, sorted := SortedKeys(m)
		if got := data.Repr(data.Tuple{data.Tuple(keys), sorted}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
