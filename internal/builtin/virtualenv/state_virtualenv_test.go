package virtualenv

import (
	"os"
	"os/user"
	"strconv"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestHalfMadeEnvironmentIsMadeAgain(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "virtualenv", `mkdir -p "$1/bin"; printf '#!/bin/sh\necho Python 3' >"$1/bin/python"; chmod +x "$1/bin/python"; test -e "$1/../ensurepip"`)
	if result := h.Apply("virtualenv.managed", "name", h.Path("env")); result.Outcome != state.Failed {
		t.Errorf("it should have failed: %s", result.Comment)
	}
	h.Write("ensurepip", "")
	if changes := h.Converge("virtualenv.managed", "name", h.Path("env")).Changes; changes.Text("new") != "Python 3" {
		t.Errorf("got %s", changes)
	}
	h.Fails("absolute path", "virtualenv.managed", "name", "env")
}

// maker makes an environment whose pip installs lib, whatever it is asked for.
const maker = `for dir; do :; done
case $* in *--clear*) rm -rf "$dir" ;; esac
[ ! -e "${dir%/*}/broken" ] || exit 1
mkdir -p "$dir/bin"; cat >"$dir/bin/python" <<'END'; chmod +x "$dir/bin/python"
#!/bin/sh
case $3 in
install) echo "$* $PIP_TIMEOUT $PIP_FIND_LINKS $WORD" >"$0.lib"; id -g >"$0.group" ;;
freeze) [ ! -e "$0.lib" ] || echo lib==1.0 ;;
list) [ -e "$0.lib" ] && echo '[{"name": "lib", "version": "1.0"}]' || echo '[]' ;;
*) echo Python 3 ;;
esac
END`

func TestPackagesAndClear(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "virtualenv", maker)
	env := h.Path("env")
	h.Converge("virtualenv.manage", "name", env, "pip_pkgs", "lib")
	for range 2 {
		got := h.Change("virtualenv.managed", "name", env, "pip_pkgs", "lib", "clear", true)
		if want := "{'cleared_packages': ['lib==1.0'], 'old': 'Python 3', 'new': 'Python 3', 'packages': {'new': ['lib==1.0'], 'old': ''}}"; got.Changes.String() != want {
			t.Errorf("got %s", got.Changes)
		}
	}
	if got := h.Apply("virtualenv.managed", "name", h.Path("other"), "requirements", h.Write("requirements.txt", "lib\n")); got.Outcome != state.Succeeded {
		t.Error(got.Comment)
	}
	h.Write("broken", "")
	if got := h.Apply("virtualenv.managed", "name", env, "clear", true); got.Outcome != state.Failed || got.Changes.String() != "{'cleared_packages': ['lib==1.0']}" {
		t.Errorf("got %+v", got)
	}
}

func TestArgumentsOfPipReachIt(t *testing.T) {
	h := statetest.New(t)
	testkit.StandIn(t, "virtualenv", maker)
	group := strconv.Itoa(os.Getgid())
	if os.Getuid() == 0 {
		group = "1"
	}
	h.Converge("virtualenv.managed", "name", h.Path("env"), "pip_pkgs", "lib", "group", testkit.Must(user.LookupGroupId(group)).Name,
		"no_index", true, "find_links", "/wheels", "trusted_host", "mirror", "cert", "/ca.pem", "extra_args", []string{"--compile"}, "timeout", 77,
		"env", data.NewMap("WORD", "given"))
	h.Want("env/bin/python.group", group+"\n")
	for _, want := range []string{"--no-index", "/wheels", "mirror", "/ca.pem", "--compile", " 77 ", "given"} {
		if got := h.Read("env/bin/python.lib"); !strings.Contains(got, want) {
			t.Errorf("pip did not get %s: %s", want, got)
		}
	}
}
