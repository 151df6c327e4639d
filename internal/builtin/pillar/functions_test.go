package pillar

import (
	"context"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	env := module.NewEnv(data.Target{ID: "web1"})
	env.Pillar = m("app", m("port", 80, "tags", l("a", "b"), "unset", nil), "role", "web")
	env.Controller = func(_ context.Context, _ string, args arg.List) (data.Value, error) {
		return m("role", args.Keywords.Get("pillarenv")), nil
	}
	for _, test := range []struct {
		function string
		args     *data.List
		keywords *data.Map
		want     string
	}{
		{"pillar.item", l("absent"), m("default", nil), "{'absent': None}"},
		{"pillar.get", l("app:tags:1"), nil, "'b'"},
		{"pillar.get", l(l("app", "port")), nil, "80"},
		{"pillar.get", l("app:absent"), nil, "''"},
		{"pillar.get", l("app:absent", nil), nil, "None"},
		{"pillar.get", l("app:unset", 1), nil, "None"},
		{"pillar.get", l("app:tags", l("b", "z"), true), nil, "['b', 'z', 'a']"},
		{"pillar.get", l("app", m("tags", l("z")), true, true), nil, "{'tags': ['z', 'a', 'b'], 'port': 80, 'unset': None}"},
		{"pillar.get", l("role"), m("pillarenv", "qa"), "'qa'"},
		{"pillar.items", l("role", "x"), nil, "{'role': 'web', 'x': ''}"},
		{"pillar.fetch", l("app:port"), nil, "80"},
		{"pillar.data", l(), nil, "{'app': {'port': 80, 'tags': ['a', 'b'], 'unset': None}, 'role': 'web'}"},
		{"pillar.ls", l(), m("pillar", m("extra", 1)), "['app', 'role', 'extra']"},
		{"pillar.obfuscate", l("app"), nil, "{'app': {'port': '<int>', 'tags': ['<str>', '<str>'], 'unset': '<NoneType>'}}"},
		{"pillar.raw", l("absent"), nil, "{}"},
		{"pillar.keys", l("app"), nil, "['port', 'tags', 'unset']"},
		{"pillar.keys", l("role"), nil, "pillar.keys: the pillar key 'role' holds text, not a map"},
		{"pillar.filter_by", l(m("w*", 1, "default", 2), "role"), nil, "1"},
	} {
		result, err := env.Call(t.Context(), test.function, arg.List{Positional: test.args.Items, Keywords: test.keywords})
		got := data.Repr(result)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s %v: got %s, want %s", test.function, test.args, got, test.want)
		}
	}
}
