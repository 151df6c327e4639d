package config

import (
	"context"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctions(t *testing.T) {
	m, l := data.NewMap, data.NewList
	env := module.NewEnv(data.Target{ID: "web1", Grains: m("app", m("port", 2, "zone", "north"))})
	env.Opts = m("app", m("port", 1), "vault", "sdb://vault/pw", "pillar", m("secret", 1))
	env.Pillar = m("app", m("user", "www"), "db.host", "a", "master", m("db.host", "b", "db.port", 5))
	for _, test := range []struct {
		function string
		args     *data.List
		keywords *data.Map
		want     string
	}{
		{"config.get", l("app:port"), nil, "1"},
		{"config.get", l("app:port"), m("omit_opts", true), "2"},
		{"config.get", l("app:user"), nil, "'www'"},
		{"config.get", l("absent"), nil, "''"},
		{"config.get", l("app"), m("merge", "recurse"), "{'user': 'www', 'port': 1, 'zone': 'north'}"},
		{"config.get", l("vault"), nil, "error"},
		{"config.option", l("db.port"), nil, "5"},
		{"config.option", l("db.host", 7), m("omit_all", true), "7"},
		{"config.option", l("db.*"), m("wildcard", true), "{'db.host': 'a', 'db.port': 5}"},
		{"config.items", l(), nil, "{'app': {'port': 1}, 'vault': 'sdb://vault/pw'}"},
		{"config.manage_mode", l(644), nil, "'0644'"},
	} {
		value, err := env.Call(t.Context(), test.function, arg.List{Positional: test.args.Items, Keywords: test.keywords})
		got := data.Repr(value)
		if err != nil {
			got = "error"
		}
		if got != test.want {
			t.Errorf("%s %v %v: got %s, %v; want %s", test.function, test.args, test.keywords, got, err, test.want)
		}
	}
}

func TestAHostCannotNameASecretInAGrain(t *testing.T) {
	env := module.NewEnv(data.Target{Grains: data.NewMap("claimed", "sdb://kept/another")})
	env.Pillar = data.NewMap("claimed", "sdb://kept/own", "given", "sdb://kept/own")
	env.Stores = func(_ context.Context, _ *module.Env, _ string, args arg.List) (data.Value, error) {
		return "read " + data.Str(args.Positional[0]), nil
	}
	for _, keywords := range []*data.Map{nil, data.NewMap("merge", "recurse")} {
		_, err := env.Call(t.Context(), "config.get", arg.List{Positional: []data.Value{"claimed"}, Keywords: keywords})
		testkit.WantError(t, err, "the grain claimed")
		if got, err := env.Call(t.Context(), "config.get", arg.List{Positional: []data.Value{"given"}, Keywords: keywords}); got != "read sdb://kept/own" {
			t.Errorf("got %v, %v", got, err)
		}
	}
}
