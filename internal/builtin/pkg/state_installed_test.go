package pkg

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// store is a package manager that logs its calls. It has every package at 1 and 2, and "dud" installs nothing.
type store struct {
	pkgmgr.Manager // nil, so that nothing reaches this machine
	versions       map[string][]string
	calls          []string
	tags           map[string]string
	refreshErr     error
}

func (s *store) Files() (database, repositories []string) { return nil, nil }
func (s *store) Compare(a, b string) int                  { return strings.Compare(a, b) }
func (s *store) Normalize(name string) string             { return strings.Split(name, "@")[0] }
func (s *store) Traits() pkgmgr.Traits                    { return pkgmgr.Traits{} }
func (s *store) Extension() string                        { return ".pkg" }

func (s *store) Installed(context.Context) (*pkgmgr.Database, error) {
	s.calls = append(s.calls, "read")
	return &pkgmgr.Database{Versions: maps.Clone(s.versions), Tags: maps.Clone(s.tags), Providers: func(context.Context, string) []string { return nil }}, nil
}

func (s *store) Refresh(context.Context, pkgmgr.Options) (*data.Map, error) {
	s.calls = append(s.calls, "refresh")
	return nil, s.refreshErr
}

func (s *store) Candidates(_ context.Context, names []string, _ pkgmgr.Options) (map[string]string, error) {
	candidates := map[string]string{}
	for _, name := range names {
		candidates[s.Normalize(name)] = "2"
	}
	return candidates, nil
}

func (s *store) Versions(_ context.Context, names []string, _ pkgmgr.Options) (map[string][]string, error) {
	return map[string][]string{names[0]: {"2", "1"}}, nil
}

func (s *store) Inspect(context.Context, string) (string, error) { return "1", nil }

func (s *store) Upgrades(context.Context, pkgmgr.Options) (map[string]string, error) {
	upgrades := map[string]string{}
	for name, versions := range s.versions {
		if versions[0] == "1" {
			upgrades[name] = "2"
		}
	}
	return upgrades, nil
}

// Upgrade does nothing.
func (s *store) Upgrade(context.Context, pkgmgr.Options) error { return nil }

func (s *store) Install(_ context.Context, targets []pkgmgr.Target, _ pkgmgr.Options) error {
	s.calls = append(s.calls, "install")
	for _, t := range targets {
		s.tags[t.Name] = t.Tag
		if s.versions[t.Name] = []string{t.Version}; t.Version == "" {
			s.versions[t.Name] = []string{"2"}
		}
	}
	delete(s.versions, "dud")
	return nil
}

// Remove leaves "stuck" where it is.
func (s *store) Remove(_ context.Context, targets []pkgmgr.Target, _ bool, _ pkgmgr.Options) error {
	for _, t := range targets {
		if t.Name != "stuck" {
			delete(s.versions, t.Name)
		}
	}
	return nil
}

// newRun returns a store, and a way to apply states to it within one run.
func newRun(t *testing.T) (*store, func(function string, args ...any) state.Result) {
	env := module.NewEnv(data.Target{Grains: data.NewMap("os_family", "Debian")})
	packages, err := Open(env)
	if err != nil {
		t.Fatal(err)
	}
	s := &store{versions: map[string][]string{}, tags: map[string]string{}}
	packages.Manager = s
	return s, func(function string, args ...any) state.Result {
		bound, _, err := state.Lookup(function).Bind(data.NewMap(args...))
		if err != nil {
			t.Fatal(err)
		}
		return state.CarryOut(t.Context(), env, bound)
	}
}

func TestReadsAndRefreshesOnlyWhenNeeded(t *testing.T) {
	s, apply := newRun(t)
	for _, step := range [][]any{
		{"{'a': {'old': '', 'new': '1'}}", "pkg.installed", "name", "a", "version", "<2"},
		{"{}", "pkg.installed", "pkgs", []any{data.NewMap("a", "0.5")}, "allow_updates", true},
		{"{'a': {'old': '1', 'new': '2'}, 'b': {'old': '', 'new': '2'}}", "pkg.latest", "pkgs", []string{"a", "b"}},
		{"{}", "pkg.latest", "name", "a"},
	} {
		if result := apply(step[1].(string), step[2:]...); result.Outcome != state.Succeeded || data.Repr(result.Changes) != step[0] {
			t.Errorf("%v: got %s (%s)", step, data.Repr(result.Changes), result.Comment)
		}
	}
	if got, want := strings.Join(s.calls, " "), "read refresh install read install read"; got != want {
		t.Errorf("got the calls %q, want %q", got, want)
	}
}

func TestFailsUnlessThePackageEndsAsWanted(t *testing.T) {
	_, apply := newRun(t)
	for words, args := range map[string][]any{
		"still missing":              {"name", "dud"},
		"the repositories have 2, 1": {"name", "a", "version", ">2"},
		"cannot hold":                {"name", "a", "hold", true},
	} {
		if result := apply("pkg.installed", args...); result.Outcome != state.Failed || !strings.Contains(result.Comment, words) {
			t.Errorf("%v: got %q, want a failure with %q", args, result.Comment, words)
		}
	}
}

func TestRemoves(t *testing.T) {
	s, apply := newRun(t)
	s.versions = map[string][]string{"a": {"1"}, "b": {"2"}, "stuck": {"1"}}
	result := apply("pkg.removed", "pkgs", []string{"a=1", "b=1", "never"})
	if got, want := data.Repr(result.Changes), "{'a': {'old': '1', 'new': ''}}"; result.Outcome != state.Succeeded || got != want {
		t.Errorf("got %s (%s), want %s", got, result.Comment, want)
	}
	if result := apply("pkg.removed", "name", "stuck"); result.Outcome != state.Failed || !strings.Contains(result.Comment, "still installed") {
		t.Errorf("a package that stays gave %+v", result)
	}
}

func TestTheSecondLookFetchesNothingAgain(t *testing.T) {
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		downloads.Add(1)
		fmt.Fprint(w, "a package")
	}))
	defer server.Close()
	s, apply := newRun(t)
	for _, result := range []state.Result{
		apply("pkg.installed", "sources", []any{data.NewMap("a", server.URL)}, "refresh", false),
		apply("pkg.latest", "name", "a", "refresh", true),
	} {
		if result.Outcome != state.Succeeded || result.Changes.Len() != 1 {
			t.Errorf("got %+v", result)
		}
	}
	if refreshes := strings.Count(fmt.Sprint(s.calls), "refresh"); downloads.Load() != 1 || refreshes != 1 {
		t.Errorf("%d downloads and %d refreshes", downloads.Load(), refreshes)
	}
}

func TestARefreshThatFailedIsRememberedAndTriedAgain(t *testing.T) {
	s, apply := newRun(t)
	s.refreshErr = pkgmgr.ErrStale
	if result := apply("pkg.installed", "name", "a"); result.Outcome != state.Succeeded || len(result.Warnings) != 1 {
		t.Errorf("pkg.installed gave %+v", result)
	}
	for _, want := range []state.Outcome{state.Failed, state.Succeeded} {
		for _, function := range []string{"pkg.latest", "pkg.uptodate"} {
			if result := apply(function, "name", "a"); result.Outcome != want {
				t.Errorf("when a refresh gives %v, %s gave %+v", s.refreshErr, function, result)
			}
		}
		s.refreshErr = nil
	}
}

func TestUpToDateFailsIfAnUpgradeIsLeft(t *testing.T) {
	s, apply := newRun(t)
	s.versions["a"] = []string{"1"}
	if result := apply("pkg.uptodate"); result.Outcome != state.Failed || !strings.Contains(result.Comment, "would still have to upgrade a") {
		t.Errorf("got %+v", result)
	}
}

func TestAPackageGetsAndKeepsItsTag(t *testing.T) {
	s, apply := newRun(t)
	s.versions["a"] = []string{"2"}
	for _, step := range [][]any{
		{"{'a': {'old': '2', 'new': '2'}}", "name", "a@edge"},
		{"{}", "name", "a@edge"},
		{"{'a': {'old': '2', 'new': '1'}}", "name", "a", "version", "1"},
	} {
		result := apply("pkg.installed", step[1:]...)
		if result.Outcome != state.Succeeded || data.Repr(result.Changes) != step[0] || s.tags["a"] != "@edge" {
			t.Errorf("%v: got %s (%s) and the tag %q", step, data.Repr(result.Changes), result.Comment, s.tags["a"])
		}
	}
}
