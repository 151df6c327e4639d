package npm

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// standIn has demo 1.0.0 while the file demo exists, and fails as npm does with the code in the file fault.
const standIn = `cd "$HOST"
case $1 in
ls)
	[ ! -e fault ] || { echo "{\"error\": {\"code\": $(cat fault)}}"; exit 1; }
	case $* in *@2*) echo '{}'; exit 1 ;; esac
	[ -e demo ] && echo '{"dependencies": {"demo": {"version": "1.0.0", "resolved": "git+https://example.test/demo.git#abc"}}}' || echo '{}' ;;
install) echo "$@" >argv; echo "$npm_config_registry" >registry; touch demo ;;
uninstall) for last; do :; done; rm "$last" ;;
esac`

func newHost(t *testing.T) *statetest.Host {
	h := statetest.New(t)
	t.Setenv("HOST", h.Dir)
	testkit.StandIn(t, "npm", standIn)
	return h
}

func TestInstallAndRemove(t *testing.T) {
	h := newHost(t)
	h.Converge("npm.installed", "name", "demo@^1")
	h.Unchanged("npm.removed", "name", "demo@2")
	h.Fails("by its name", "npm.removed", "name", "./demo")
	h.Converge("npm.removed", "name", "demo@1.0.0")
}

func TestFailedListIsNotEmpty(t *testing.T) {
	h := newHost(t)
	for _, code := range []string{"null", `"EACCES"`, `"ENOENT"`} {
		h.Write("fault", code)
		h.Fails("status 1", "npm.removed", "name", "demo", "dir", h.Dir)
	}
	h.Unchanged("npm.removed", "name", "demo") // there is no folder of global packages yet
}

func TestCredentialsStayOutOfSight(t *testing.T) {
	h := newHost(t)
	const site = "https://me:s3cret@example.test/"
	result := h.Converge("npm.installed", "name", "git+"+site+"demo.git", "registry", site)
	h.Want("registry", site+"\n")
	if shown := h.Read("argv") + result.Comment + result.Changes.String(); strings.Contains(shown, "s3cret") {
		t.Error(shown)
	}
	h.Fails("credentials in https://<redacted>@", "npm.installed", "name", site+"demo.tgz")
}

func TestWhatNpmCannotShowIsInstalledEveryTime(t *testing.T) {
	h := newHost(t)
	for _, spec := range []string{"someone/demo", "git+https://example.test/demo.git#main", "alias@npm:demo@1"} {
		h.Change("npm.installed", "name", spec)
	}
	h.Change("npm.installed", "name", "demo", "force_reinstall", true)
	for _, force := range []bool{false, true} {
		got := h.Apply("npm.installed", "name", "@scope/other@^1", "force_reinstall", force)
		if got.Outcome != state.Failed || !strings.Contains(got.Comment, "still not as declared") {
			t.Errorf("a package that did not arrive gave %+v", got)
		}
	}
}

func TestTheRegistryIsAskedForATagOnce(t *testing.T) {
	h := newHost(t)
	testkit.StandIn(t, "npm", `cd "$HOST"
case $1 in
ls) echo "{\"dependencies\": {\"demo\": {\"version\": \"$(cat demo)\"}}}" ;;
view) echo asked >>asked; echo '"2.0.0"' ;;
install) echo 2.0.0 >demo ;;
esac`)
	h.Write("demo", "1.0.0")
	if got := h.Apply("npm.installed", "name", "demo@latest"); got.Outcome != state.Succeeded || got.Changes.Len() == 0 {
		t.Errorf("got %+v", got)
	}
	h.Want("asked", "asked\n")
}

func TestFunctions(t *testing.T) {
	const listed = "{'demo': {'version': '1.0.0', 'resolved': 'git+https://example.test/demo.git#abc'}}"
	h := newHost(t)
	moduletest.Check(t, []moduletest.Case{
		{Function: "npm.list", Want: "{}"},
		{Function: "npm.install", WantErr: "name a package"},
		{Function: "npm.install", Args: arg.Of("demo"), Want: listed},
		{Function: "npm.list", Args: arg.Of("demo", h.Dir), Want: listed},
		{Function: "npm.uninstall", Args: arg.Of("demo@1"), Want: "True"},
		{Function: "npm.list", Want: "{}"},
	})
	h.Want("argv", "install --json --depth=0 --global demo\n")
}
