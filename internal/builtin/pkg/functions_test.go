package pkg

import (
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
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

func TestAnUpgradeRefusesTheOptionsOfDnf(t *testing.T) {
	h, _ := hostOf(t, "RedHat")
	uptodate := func(args ...any) state.Result {
		bound, _, err := state.Lookup("pkg.uptodate").Bind(data.NewMap(args...))
		testkit.Check(t, err)
		return state.CarryOut(t.Context(), h.Env, bound)
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "pkg.upgrade", Args: keywords("bugfix", true), WantErr: `does not support the argument "bugfix"`},
		{Function: "pkg.upgrade", Args: keywords("obsolete", false), WantErr: `did you mean "obsoletes"`},
		{Function: "pkg.upgrade", Want: "{}"},
		{Function: "pkg.upgrade", Args: keywords("obsoletes", true, "bugfix", false), Want: "{}"},
		{Function: "pkg.upgrade", Args: keywords("obsoletes", false), WantErr: "does not support obsoletes=False"},
	})
	if got := uptodate("releasever", "9.2"); !strings.Contains(got.Comment, `does not support the argument "releasever"`) {
		t.Errorf("got %+v", got)
	}
	h.Env.Grains.Set("os_family", "Debian")
	if got := uptodate("bugfix", true); len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], `"bugfix" has no effect`) {
		t.Errorf("got %+v", got)
	}
}
