package match

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	env := module.NewEnv(data.Target{ID: "web1", Groups: []string{"paid"}, Grains: m("os", "Rocky Linux")})
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"compound", arg.Of("N@paid and web*"), "True"},
		{"compound", arg.Of("not N@unknown"), "False"},
		{"compound", arg.Of(l("G@os:Rocky Linux", "and", "web1")), "True"},
		{"glob", arg.Of("other*", "other9"), "True"},
		{"list", arg.Of(l("db1", "web1")), "True"},
		{"list", arg.Of(l("db1")), "False"},
		{"grain", arg.Of("os|rocky*", "|"), "True"},
		{"filter_by", arg.Of(m("db*", 1, "default", 2)), "2"},
		{"filter_by", arg.Of(m("web*", m("a", 1)), "glob", nil, m("b", 2)), "{'a': 1, 'b': 2}"},
		{"search_by", arg.Of(m("front", l("web*"), "store", l("db*"))), "['front']"},
		{"ifelse", arg.Of(false, 1, "web*", 2, 3), "2"},
	} {
		if got, err := env.Call(t.Context(), "match."+test.function, test.args); data.Repr(got) != test.want || err != nil {
			t.Errorf("%s %v: got %v, %v; want %s", test.function, test.args, got, err, test.want)
		}
	}
}
