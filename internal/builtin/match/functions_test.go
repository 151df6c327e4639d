package match

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	env := module.NewEnv(data.Target{ID: "web1", Groups: []string{"paid"}, Grains: m("os", "Rocky Linux", "ipv4", l("192.0.2.7"))})
	env.Pillar = m("app", m("port", 80), "role", "web")
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"match.compound", arg.Of("N@paid and web*"), "True"},
		{"match.compound", arg.Of("not N@unknown"), "False"},
		{"match.compound", arg.Of(l("G@os:Rocky Linux", "and", "web1")), "True"},
		{"match.glob", arg.Of("other*", "other9"), "True"},
		{"match.list", arg.Of(l("db1", "web1")), "True"},
		{"match.list", arg.Of(l("db1")), "False"},
		{"match.grain", arg.Of("os|rocky*", "|"), "True"},
		{"match.filter_by", arg.Of(m("db*", 1, "default", 2)), "2"},
		{"match.filter_by", arg.Of(m("web*", m("a", 1)), "glob", nil, m("b", 2)), "{'a': 1, 'b': 2}"},
		{"match.pcre", arg.Of(`web\d`), "True"},
		{"match.grain_pcre", arg.Of("os:Rock. L"), "True"},
		{"match.grain_pcre", arg.Of("os:Linux"), "False"},
		{"match.ipcidr", arg.Of("192.0.2.0/24"), "True"},
		{"match.ipcidr", arg.Of("192.0.2.8"), "False"},
		{"match.pillar", arg.Of("app:port:8*"), "True"},
		{"match.pillar", arg.Of("role:w.b"), "False"},
		{"match.pillar_pcre", arg.Of("role:w.b$"), "True"},
		{"match.pillar_pcre", arg.Of("role:eb"), "False"},
		{"match.search_by", arg.Of(m("front", l("web*"), "store", l("db*"))), "['front']"},
		{"match.ifelse", arg.Of(false, 1, "web*", 2, 3), "2"},
	} {
		if got, err := env.Call(t.Context(), test.function, test.args); data.Repr(got) != test.want || err != nil {
			t.Errorf("%s %v: got %v, %v; want %s", test.function, test.args, got, err, test.want)
		}
	}
}
