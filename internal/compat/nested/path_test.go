package nested

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestGet(t *testing.T) {
	m, l := data.NewMap, data.NewList
	root := m("a", m("list", l("x", m("key", "inner"), "z"), 80, "http", true, "yes", nil, "null", "empty", nil))
	for path, want := range map[string]string{
		"a:list:0": "x", "a:list:-1": "z", "a:list:key": "inner", "a:80": "http", "a:on": "yes", "a:null": "null", "a:empty": "None",
		"a:list:3": "missing", "a:list:0:0": "missing", "a:empty:x": "missing", "b": "missing", "": "missing",
	} {
		got, ok := Get(root, path, ":")
		if !ok {
			got = "missing"
		}
		if data.Str(got) != want {
			t.Errorf("%q: got %v, want %s", path, got, want)
		}
	}
}

func TestSetReplacesWhatIsNoMap(t *testing.T) {
	root := data.NewMap("a", data.NewMap("b", 1, "kept", 2))
	Set(root, "a/b/c", "/", "x")
	if want := "{'a': {'b': {'c': 'x'}, 'kept': 2}}"; root.String() != want {
		t.Errorf("got %s, want %s", root, want)
	}
}
