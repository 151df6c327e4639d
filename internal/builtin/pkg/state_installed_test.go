package pkg

import (
	"context"
	"maps"
	"strings"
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
}

func (s *store) Files() (database, repositories []string) { return nil, nil }
func (s *store) Compare(a, b string) int                  { return strings.Compare(a, b) }
func (s *store) Normalize(name string) string             { return name }
func (s *store) Extension() string                        { return ".pkg" }

func (s *store) Installed(context.Context) (*pkgmgr.Database, error) {
	s.calls = append(s.calls, "read")
	return &pkgmgr.Database{Versions: maps.Clone(s.versions), Provides: func(context.Context, string) bool { return false }}, nil
}

func (s *store) Refresh(context.Context, pkgmgr.Options) (*data.Map, error) {
	s.calls = append(s.calls, "refresh")
	return nil, nil
}

func (s *store) Available(_ context.Context, names []string, _ pkgmgr.Options) (map[string]pkgmgr.Offer, error) {
	offers := map[string]pkgmgr.Offer{}
	for _, name := range names {
		offers[name] = pkgmgr.Offer{Candidate: "2", Versions: []string{"2", "1"}}
	}
	return offers, nil
}

func (s *store) Install(_ context.Context, targets []pkgmgr.Target, _ pkgmgr.Options) error {
	s.calls = append(s.calls, "install")
	for _, t := range targets {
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
	s := &store{versions: map[string][]string{}}
	packages.Manager = s
	return s, func(function string, args ...any) state.Result {
		bound, _, err := state.Lookup(function).Bind(data.NewMap(args...))
		if err != nil {
			t.Fatal(err)
		}
		p, err := bound.Plan(t.Context(), env)
		if err != nil {
			return state.Result{Outcome: state.Failed, Comment: err.Error()}
		}
		return p.Apply(t.Context())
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
	if got, want := strings.Join(s.calls, " "), "read refresh install read install install read"; got != want {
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
	if result := apply("pkg.removed", "name", "stuck"); result.Outcome != state.Failed || !strings.Contains(result.Comment, "still there") {
		t.Errorf("a package that stays gave %+v", result)
	}
}
