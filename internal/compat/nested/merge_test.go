package nested

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestMerge(t *testing.T) {
	m, l := data.NewMap, data.NewList
	tagged := func(items ...any) *data.List { return &data.List{Items: l(items...).Items, Aggregate: true} }
	lower := m("a", m("x", l(1, 2), "y", 1), "t", tagged(1), "only", 1)
	upper := m("a", m("x", l(2, 3)), "t", tagged(2), "new", 1)
	before := lower.String() + upper.String()
	for _, test := range []struct {
		name, renderer string
		joinLists      bool
		want           string
	}{
		{"smart", "jinja|yaml", false, "{'a': {'x': [2, 3], 'y': 1}, 't': [2], 'only': 1, 'new': 1}"},
		{"recurse", "", true, "{'a': {'x': [1, 2, 3], 'y': 1}, 't': [1, 2], 'only': 1, 'new': 1}"},
		{"none", "", true, "{'a': {'x': [2, 3], 'y': 1}, 't': [2], 'only': 1, 'new': 1}"},
		{"overwrite", "", true, "{'a': {'x': [2, 3]}, 't': [2], 'only': 1, 'new': 1}"},
		{"smart", "jinja|yamlex", false, "{'a': {'x': [2, 3]}, 't': [1, 2], 'only': 1, 'new': 1}"},
		{"list", "", false, "{'a': [{'x': [1, 2], 'y': 1}, {'x': [2, 3]}], 't': [[1], [2]], 'only': 1}"},
	} {
		strategy, err := ParseStrategy(test.name, test.renderer)
		if got := Merge(lower, upper, strategy, test.joinLists).String(); got != test.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", test.name, got, err, test.want)
		}
	}
	if after := lower.String() + upper.String(); after != before {
		t.Errorf("Merge changed its inputs to %s", after)
	}
	if _, err := ParseStrategy("deep", ""); err == nil {
		t.Error("an unknown strategy was accepted")
	}
}
