package plugin

import (
	"context"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestScanFindsModulesInLoadOrder(t *testing.T) {
	host := statetest.New(t)
	for _, name := range []string{"one/_tops/b.py", "two/tops/z.py", "two/tops/pkg/__init__.py", "two/tops/_private.py", "ext/tops/a.py", "ext/tops/c.py"} {
		host.Write(name, "")
	}
	host.Serve("_tops/b.py", "")
	host.Serve("_tops/c.py", "")
	sources, err := Scan(t.Context(), host.Env.Files, Folders{ModuleDirs: []string{host.Path("one"), host.Path("two")}, Extensions: host.Path("ext")})
	var origins []string
	for _, source := range ForFleet(sources).Sources(Tops) {
		origins = append(origins, strings.TrimPrefix(source.Origin, host.Dir+"/"))
	}
	const want = "two/tops/pkg/__init__.py two/tops/z.py one/_tops/b.py ext/tops/a.py salt://_tops/c.py"
	if got := strings.Join(origins, " "); got != want || err != nil {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}

// meanwhile is a Host for which the function probe.wait runs a hook.
type meanwhile struct {
	*Host
	hook func()
}

func (meanwhile) Has(context.Context, *module.Env, string) bool { return true }

func (m meanwhile) Claims(string) bool { return true }

func (m meanwhile) Call(ctx context.Context, env *module.Env, function string, args arg.List) (data.Value, bool, error) {
	if function != "probe.wait" {
		return m.Host.Call(ctx, env, function, args)
	}
	m.hook()
	return nil, true, nil
}

func TestOnlyNestedCallsShareAScope(t *testing.T) {
	testkit.NeedProgram(t, "python3")
	h := ForTarget()
	h.sources = []Source{newSource(Modules, "probe", "probe.py", `
def look():
    return [__opts__["test"], __context__.get("mark")]

def outer():
    __context__["mark"] = "outer"
    __salt__["probe.wait"]()
    return __salt__["probe.look"]()
`)}
	defer h.Close()
	env := module.NewEnv(data.Target{ID: "web1"})
	overlapping := make(chan data.Value, 1)
	env.Custom = meanwhile{h, func() {
		dry := *env
		dry.Test = true
		seen, err := dry.Call(t.Context(), "probe.look", arg.List{})
		if err != nil {
			t.Error(err)
		}
		overlapping <- seen
	}}
	nested, err := env.Call(t.Context(), "probe.outer", arg.List{})
	if err != nil {
		t.Fatal(err)
	}
	if got := data.NewList(nested, <-overlapping).String(); got != "[[False, 'outer'], [True, None]]" {
		t.Errorf("a nested call and an overlapping dry one see %s", got)
	}
}

func TestASetHasTheSameOrderOnEveryRun(t *testing.T) {
	testkit.NeedProgram(t, "python3")
	t.Setenv("PYTHONHASHSEED", "")
	run := func() string {
		h := ForTarget()
		defer h.Close()
		h.sources = []Source{newSource(Modules, "probe", "probe.py", `
import os

def letters():
    return "".join(set("abcdefghijklmnopqrstuvwxyz")) + " seed=" + os.environ.get("PYTHONHASHSEED", "none")
`)}
		env := module.NewEnv(data.Target{ID: "web1"})
		env.Custom = h
		return data.Str(testkit.Must(env.Call(t.Context(), "probe.letters", arg.List{})))
	}
	first, second := run(), run()
	if first != second || !strings.HasSuffix(first, " seed=none") {
		t.Errorf("got %q and then %q; want one order, and no seed for the programs that a module starts", first, second)
	}
}

func TestScanFindsRunnersInRunnerDirsAfterThoseOfTheTree(t *testing.T) {
	host := statetest.New(t)
	host.Write("more/deploy.py", "")
	host.Write("more/audit.py", "")
	host.Serve("_runners/deploy.py", "")
	var origins []string
	for _, source := range testkit.Must(Scan(t.Context(), host.Env.Files, Folders{RunnerDirs: []string{host.Path("more"), host.Path("gone")}})) {
		origins = append(origins, strings.TrimPrefix(source.Origin, host.Dir+"/"))
	}
	if got, want := strings.Join(origins, " "), "salt://_runners/deploy.py more/audit.py"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
