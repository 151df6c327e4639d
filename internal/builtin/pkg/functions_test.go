package pkg

import (
	"slices"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// hostOf returns a host of a family whose package manager is a store.
func hostOf(t *testing.T, family string) (*statetest.Host, *store) {
	h := statetest.New(t)
	h.Env.Grains.Set("os_family", family)
	s := &store{versions: map[string][]string{"old": {"1"}}, tags: map[string]string{}}
	testkit.Must(Open(h.Env)).Manager = s
	return h, s
}

func keywords(pairs ...any) arg.List { return arg.List{Keywords: data.NewMap(pairs...)} }

func TestWhatSaltHonoursIsDoneOrRefused(t *testing.T) {
	h, s := hostOf(t, "Suse")
	h.Serve("new.pkg", "")
	sources := data.NewList(data.NewMap("new", "salt://new.pkg"))
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "pkg.upgrade", Args: arg.Of("nginx"), WantErr: "use pkg.install"},
		{Function: "pkg.remove", Args: keywords("name", "old", "purge", true), WantErr: `"purge"`},
		{Function: "pkg.hold", Args: keywords("name", "old", "version", "2"), WantErr: "at a given version"},
		{Function: "pkg.install", Args: keywords("sources", sources, "saltenv", "dev"), WantErr: "new.pkg"},
		{Function: "pkg.install", Args: keywords("sources", sources, "saltenv", "base"), Want: "{'new': {'old': '', 'new': '1'}}"},
		{Function: "pkg.upgrade_available", Args: keywords("name", "old", "refresh", false), Want: "True"},
		{Function: "pkg.upgrade", Args: arg.Of(false), Want: "{}"},
		{Function: "pkg.list_repo_pkgs", Args: arg.Of("old"), Want: "{'old': ['2', '1']}"},
	})
	if slices.Contains(s.calls, "refresh") {
		t.Errorf("nothing asked for a refresh: %v", s.calls)
	}
	testkit.Must(h.Env.Call(t.Context(), "pkg.list_repo_pkgs", arg.List{Positional: []data.Value{"old"}, Keywords: data.NewMap("refresh", true)}))
	if !slices.Contains(s.calls, "refresh") {
		t.Errorf("the lists were not refreshed: %v", s.calls)
	}
}
