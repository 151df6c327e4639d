package npm

import (
	"strings"
	"testing"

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
