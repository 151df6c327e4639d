package pip

import (
	"archive/zip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// publish adds a wheel to the index in dir. Its code is its version.
func publish(t *testing.T, dir, name, version, metadata string) {
	testkit.Check(t, os.MkdirAll(filepath.Join(dir, name), 0o755))
	file := testkit.Must(os.Create(filepath.Join(dir, name, name+"-"+version+"-py3-none-any.whl")))
	wheel, info := zip.NewWriter(file), name+"-"+version+".dist-info/"
	for path, text := range map[string]string{
		name + "/__init__.py": version,
		info + "METADATA":     fmt.Sprintf("Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, metadata),
		info + "WHEEL":        "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
		info + "RECORD":       "",
	} {
		testkit.Must(testkit.Must(wheel.Create(path)).Write([]byte(text)))
	}
	testkit.Check(t, wheel.Close())
	testkit.Check(t, file.Close())
}

// One test, since making the environment takes seconds.
func TestTheRealPip(t *testing.T) {
	testkit.NeedProgram(t, "python3")
	h, index := statetest.New(t), t.TempDir()
	for name, metadata := range map[string]string{"alpha": "", "beta": "", "holder": "Requires-Dist: beta<2\n"} {
		publish(t, index, name, "1.0", metadata)
		publish(t, index, name, "2.0", metadata)
	}
	routes := http.NewServeMux()
	routes.Handle("/", http.FileServer(http.Dir(index)))
	routes.HandleFunc("/down/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) })
	routes.HandleFunc("/closed/", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	server := httptest.NewServer(routes)
	defer server.Close()
	for name, value := range map[string]string{
		"PIP_CONFIG_FILE": os.DevNull, "PIP_INDEX_URL": server.URL, "PIP_EXTRA_INDEX_URL": "", "PIP_FIND_LINKS": "",
		"PIP_RETRIES": "0", "PIP_NO_CACHE_DIR": "1", "no_proxy": "127.0.0.1",
	} {
		t.Setenv(name, value)
	}
	venv := filepath.Join(t.TempDir(), "env")
	inVenv := func(positional ...any) arg.List {
		return arg.List{Positional: arg.Of(positional...).Positional, Keywords: data.NewMap("bin_env", venv)}
	}
	matches := func(t *testing.T, pattern, function string, args arg.List) {
		t.Helper()
		if got, err := h.Env.Call(t.Context(), function, args); err != nil || !regexp.MustCompile(pattern).MatchString(data.Str(got)) {
			t.Fatalf("%s gave %v, %v", function, got, err)
		}
	}
	ends := func(t *testing.T, outcome state.Outcome, part, function string, args ...any) {
		t.Helper()
		got := h.Apply(function, append(args, "bin_env", venv)...)
		if got.Outcome != outcome || !strings.Contains(got.Changes.String()+got.Comment, part) {
			t.Errorf("%s %v gave %+v", function, args, got)
		}
	}

	matches(t, `'retcode': 0`, "virtualenv.create", arg.Of(venv, "venv"))
	matches(t, `^\d+\.\d+[\d.]*$`, "pip.version", inVenv())
	matches(t, `'retcode': 0.*Successfully installed alpha-1.0 beta-1.0 holder-1.0`, "pip.install", inVenv("alpha>=1,<2,holder==1.0"))
	matches(t, `^\['alpha==1.0', 'beta==1.0', 'holder==1.0', 'pip==`, "pip.freeze", inVenv())
	moduletest.Check(t, []moduletest.Case{
		{Function: "pip.list", Args: inVenv("Al"), Want: "{'alpha': '1.0'}"},
		{Function: "pip.is_installed", Args: inVenv("Alpha"), Want: "True"},
		{Function: "pip.list_upgrades", Args: inVenv(), Want: "{'alpha': '2.0', 'beta': '2.0', 'holder': '2.0'}"},
	})

	t.Run("an index that does not answer", func(t *testing.T) {
		ends(t, state.Failed, "could not fetch", "pip.uptodate", "name", "all", "env_vars", data.NewMap("PIP_INDEX_URL", server.URL+"/closed"))
		ends(t, state.Failed, "could not fetch", "pip.installed", "name", "alpha", "upgrade", true, "index_url", server.URL+"/down", "log", h.Path("log"))
		ends(t, state.Succeeded, "Already", "pip.installed", "name", "all", "requirements", h.Write("pinned.txt", "alpha==1.0\n"), "upgrade", true, "index_url", server.URL+"/down")
		ends(t, state.Succeeded, "alpha==2.0", "pip.installed", "name", "alpha", "upgrade", true, "extra_index_url", server.URL+"/closed", "log", h.Path("log"))
	})
	t.Run("uptodate with a package that is held back", func(t *testing.T) {
		ends(t, state.Succeeded, "{'holder': {'old': '1.0', 'new': '2.0'}}", "pip.uptodate", "name", "all")
		matches(t, `Successfully uninstalled alpha-2.0`, "pip.uninstall", inVenv("alpha"))
	})
	t.Run("removing requirements", func(t *testing.T) {
		args := []any{"name", "old-tools", "requirements", h.Write("old.txt", "# gone\nalpha\nholder==1.0\n")}
		ends(t, state.Succeeded, "{'holder': 'Removed'}", "pip.removed", args...)
		ends(t, state.Succeeded, "{}Already", "pip.removed", args...)
	})
	t.Run("another version in a target", func(t *testing.T) {
		ends(t, state.Succeeded, "alpha==1.0", "pip.installed", "name", "alpha==1.0", "target", h.Path("lib"))
		ends(t, state.Succeeded, "requirements", "pip.installed", "name", "all", "requirements", h.Write("new.txt", "alpha==2.0\n"), "target", h.Path("lib"))
		h.Want("lib/alpha/__init__.py", "2.0")
		if _, left := h.Tree()["lib/alpha-1.0.dist-info"]; left {
			t.Error("the record of the old version is still there")
		}
	})
}
