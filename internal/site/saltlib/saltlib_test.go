package saltlib

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/test/testkit"
)

// install makes a virtualenv with a little Salt of our own, and an extension that is installed from a checkout.
func install(t *testing.T) (python, site string) {
	dir := t.TempDir()
	testkit.Check(t, exec.CommandContext(t.Context(), testkit.NeedProgram(t, "python3"), "-m", "venv", "--without-pip", dir).Run())
	site = testkit.Must(filepath.Glob(dir + "/lib/*/site-packages"))[0]
	for name, text := range map[string]string{
		"salt/__init__.py":          "",
		"salt/utils/__init__.py":    "",
		"salt/utils/used.py":        "import helper\nfrom . import too\n",
		"salt/utils/too.py":         "",
		"salt/utils/unused.py":      "",
		"salt/utils/key.pem":        "SECRET",
		"salt/utils/huge.py":        strings.Repeat("#", maxFile+1),
		"salt/templates/a.jinja":    "template",
		"salt/modules/lamp_dark.py": "__virtualname__ = 'lamp'\ndef __virtual__():\n    return False, 'no bulb'\ndef colour(): pass\ndef dim(): pass\n",
		"salt/modules/lamp_lit.py":  "import salt.utils.used\ndef __virtual__():\n    return 'lamp'\ndef colour():\n    return salt.utils.used.helper.WORD\ndef swap(watts=1, **kwargs): pass\n",
		"salt/states/lamp.py":       "def lit(name, watts, **kwargs):\n    return kwargs.get('shade')\n",
		"helper.py":                 "WORD = 'teal'",
		"native/__init__.py":        "",
		"native/core.so":            "",
		"pip/__init__.py":           "",

		"checkout.pth":                         dir + "/checkout",
		"ext-1.dist-info/METADATA":             "Name: ext\nVersion: 1\n",
		"ext-1.dist-info/entry_points.txt":     "[salt.loader]\nsaltext.ext = saltext.ext\n",
		"/checkout/saltext/ext/__init__.py":    "",
		"/checkout/saltext/ext/words.py":       "WORD = 'extended'",
		"/checkout/saltext/ext/modules/far.py": "from ..words import WORD\n__func_alias__ = {'list_': 'list'}\ndef list_():\n    return [WORD, __salt__['lamp.colour']()]\n",
		"/checkout/settings.py":                "SECRET",
		"/private/secret.py":                   "SECRET",
		"/private/secret.jinja":                "SECRET",
	} {
		path := filepath.Join(site, name)
		if filepath.IsAbs(name) {
			path = dir + name
		}
		testkit.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		testkit.Check(t, os.WriteFile(path, []byte(text), 0o644))
	}
	for link, target := range map[string]string{"leak.py": "/private/secret.py", "away": "/private", "salt/leak.py": "/private/secret.py", "salt/away": "/private", "salt/templates/b.jinja": "/private/secret.jinja"} {
		testkit.Check(t, os.Symlink(dir+target, filepath.Join(site, link)))
	}
	t.Setenv("PYTHONPATH", dir+"/private")
	return dir + "/bin/python", site
}

func TestOnlyTheInstallationIsLent(t *testing.T) {
	python, _ := install(t)
	library := testkit.Must(Open(python)).Lend()
	for _, name := range []string{
		"leak", "away.secret", "salt.leak", "salt.away.secret", "secret", "settings", "os", "pip", "native", "salt.utils.key",
		"salt.utils.key.pem", "salt/../../../../private/secret", "salt..utils", "", "/private/secret",
	} {
		if got, err := library(t.Context(), plugin.AskImport, name); err != nil || !data.Equal(got, data.NewMap(name, nil)) {
			t.Errorf("import %q: %s, %v", name, data.Repr(got), err)
		}
	}
	for name, want := range map[string]data.Value{"a.jinja": "template", "b.jinja": nil, "../utils/key.pem": nil, "../../../../../private/secret.jinja": nil} {
		if got, err := library(t.Context(), plugin.AskTemplate, name); err != nil || got != want {
			t.Errorf("template %q: %s, %v", name, data.Repr(got), err)
		}
	}
	if _, err := library(t.Context(), plugin.AskImport, "salt.utils.huge"); err == nil || !strings.Contains(err.Error(), "larger than 4 MB") {
		t.Errorf("a huge file: %v", err)
	}
	for _, want := range []string{"['salt.utils.used', 'salt.utils', 'salt.utils.too', 'salt']", "['salt.utils.used']"} {
		sent := testkit.Must(library(t.Context(), plugin.AskImport, "salt.utils.used")).(*data.Map)
		if got := data.NewList(sent.Keys()...).String(); got != want {
			t.Errorf("sent %s, want %s", got, want)
		}
	}
}

func borrowing(t *testing.T, python string) *module.Env {
	host := plugin.ForTarget()
	host.Borrow(testkit.Must(Open(python)).Lend(), "")
	t.Cleanup(func() { _ = host.Close() })
	env := module.NewEnv(data.Target{ID: "web1"})
	env.Custom = host
	return env
}

func TestModulesAndExtensionsAreBorrowed(t *testing.T) {
	python, _ := install(t)
	env := borrowing(t, python)
	if got, err := env.Call(t.Context(), "far.list", arg.List{}); err != nil || data.Repr(got) != "['extended', 'teal']" {
		t.Errorf("far.list: %s, %v", data.Repr(got), err)
	}
	for name, want := range map[string]string{"lamp.dim": "lamp_dark.py declined to load: no bulb", "lamp.fly": "does not provide it either"} {
		if _, err := env.Call(t.Context(), name, arg.List{}); err == nil || !strings.Contains(err.Error(), want) || env.Has(t.Context(), name) {
			t.Errorf("%s: %v, want %s", name, err, want)
		}
	}
	for keyword, want := range map[string]string{"test": "no dry run", "wats": `did you mean "watts"`} {
		if _, err := env.Call(t.Context(), "lamp.swap", arg.List{Keywords: data.NewMap(keyword, true)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("lamp.swap %s=True: %v, want %s", keyword, err, want)
		}
	}
	warnings := func(args ...any) string {
		_, warnings, err := state.Find(env, "lamp.lit").Bind(data.NewMap(append(args, "name", "x")...))
		if err != nil {
			return err.Error()
		}
		return strings.Join(warnings, "\n")
	}
	for got, want := range map[string]string{
		warnings("watts", 1, "shade", 1): "",
		warnings():                       `the argument "watts" is required`,
		warnings("watts", 1, "wats", 1):  `unknown argument "wats" (did you mean "watts"?)`,
		warnings("watts", 1, "hue", 1):   `Salt's lamp.lit does not name the argument "hue", which may have no effect`,
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestNothingRunsUntilSomethingIsLacking(t *testing.T) {
	python := filepath.Join(t.TempDir(), "python")
	testkit.Check(t, os.WriteFile(python, []byte("#!/bin/sh\ntouch \"$0.ran\"; echo it is broken >&2; exit 1\n"), 0o755))
	env := borrowing(t, python)
	testkit.Must(env.Call(t.Context(), "saltutil.custom_grains", arg.List{}))
	if _, err := os.Stat(python + ".ran"); err == nil {
		t.Error("a built-in function started Python")
	}
	if _, _, err := state.Find(env, "lamp.lit").Bind(data.NewMap("name", "x")); err == nil || !strings.Contains(err.Error(), "salt_python ("+python+"): it is broken") {
		t.Errorf("a state from a broken installation: %v", err)
	}
	if _, err := Open(filepath.Dir(python)); err == nil {
		t.Error("a folder passed for a Python")
	}
}
