package grains

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/grains"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
)

func newEnv(dir string) *module.Env {
	env := module.NewEnv(data.Target{Grains: data.NewMap("site", data.NewMap("rack", 1), "os", "Debian")})
	env.Opts = data.NewMap("config_dir", dir)
	return env
}

func TestReading(t *testing.T) {
	moduletest.CheckIn(t, newEnv(t.TempDir()), []moduletest.Case{
		{Function: "grains.equals", Args: arg.Of("site:rack", "1"), Want: "True"},
		{Function: "grains.get", Args: arg.Of("site:row", "none"), Want: "none"},
		{Function: "grains.fetch", Args: arg.Of("site/rack", 0, "/"), Want: "1"},
		{Function: "grains.has_value", Args: arg.Of("site:rack"), Want: "True"},
		{Function: "grains.has_value", Args: arg.Of("site:row"), Want: "False"},
		{Function: "grains.item", Args: arg.Of("os", "none"), Want: "{'os': 'Debian', 'none': ''}"},
		{Function: "grains.items", Want: "{'site': {'rack': 1}, 'os': 'Debian'}"},
		{Function: "grains.ls", Want: "['os', 'site']"},
		{Function: "grains.filter_by", Args: arg.Of(data.NewMap("Deb*", 1, "default", 2), "os"), Want: "1"},
	})
}

func TestWriting(t *testing.T) {
	env := newEnv(t.TempDir())
	moduletest.CheckIn(t, env, []moduletest.Case{
		{Function: "grains.set", Args: arg.Of("site:row", "b"), Want: "{'comment': '', 'changes': {'site': {'rack': 1, 'row': 'b'}}, 'result': True}"},
		{Function: "grains.set", Args: arg.Of("site", "flat"), WantErr: "use force=True"},
		{Function: "grains.append", Args: arg.Of("roles", []string{"web", "db"}), Want: "{'roles': ['web', 'db']}"},
		{Function: "grains.append", Args: arg.Of("os", "x"), WantErr: "not a list"},
		{Function: "grains.remove", Args: arg.Of("roles", "web"), Want: "{'roles': ['db']}"},
		{Function: "grains.delkey", Args: arg.Of("site:rack"), Want: "{'comment': '', 'changes': {'site': {'row': 'b'}}, 'result': True}"},
		{Function: "grains.setvals", Args: arg.Of(data.NewMap("a", 1, "b", 2)), Want: "{'a': 1, 'b': 2}"},
		{Function: "grains.setval", Args: arg.Of("a", nil, true), Want: "{'a': None}"},
		{Function: "grains.delval", Args: arg.Of("b"), Want: "{'comment': '', 'changes': {'b': None}, 'result': True}"},
	})
	if saved, err := grains.Saved(env.Opts); err != nil || !data.Equal(saved, data.NewMap("b", nil, "roles", []string{"db"}, "site", data.NewMap("row", "b"))) {
		t.Errorf("the file holds %s: %v", saved, err)
	}
}
