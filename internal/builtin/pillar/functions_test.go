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
		{"item", l("absent"), m("default", nil), "{'absent': None}"},
		{"get", l("app:tags:1"), nil, "'b'"},
		{"get", l(l("app", "port")), nil, "80"},
		{"get", l("app:absent"), nil, "''"},
		{"get", l("app:absent", nil), nil, "None"},
		{"get", l("app:unset", 1), nil, "None"},
		{"get", l("app:tags", l("b", "z"), true), nil, "['b', 'z', 'a']"},
		{"get", l("app", m("tags", l("z")), true, true), nil, "{'tags': ['z', 'a', 'b'], 'port': 80, 'unset': None}"},
		{"get", l("role"), m("pillarenv", "qa"), "'qa'"},
		{"items", l("role", "x"), nil, "{'role': 'web', 'x': ''}"},
		{"ls", l(), m("pillar", m("extra", 1)), "['app', 'role', 'extra']"},
		{"obfuscate", l("app"), nil, "{'app': {'port': '<int>', 'tags': ['<str>', '<str>'], 'unset': '<NoneType>'}}"},
		{"raw", l("absent"), nil, "{}"},
		{"keys", l("app"), nil, "['port', 'tags', 'unset']"},
		{"keys", l("role"), nil, "pillar.keys: the pillar key 'role' holds text, not a map"},
		{"filter_by", l(m("w*", 1, "default", 2), "role"), nil, "1"},
	} {
		result, err := env.Call(t.Context(), "pillar."+test.function, arg.List{Positional: test.args.Items, Keywords: test.keywords})
		got := data.Repr(result)
		if err != nil {
			got = err.Error()
		}
		if got != test.want {
			t.Errorf("%s %v: got %s, want %s", test.function, test.args, got, test.want)
		}
	}
}
