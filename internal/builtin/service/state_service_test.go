package service

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// withSystemctl returns a host whose systemd is a script.
func withSystemctl(t *testing.T, script string) *statetest.Host {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("run/systemd/system/", "")
	testkit.StandIn(t, "systemctl", script)
	testkit.StandIn(t, "journalctl", "")
	return h
}

func TestFailsUnlessTheServiceEndsAsWanted(t *testing.T) {
	deaf := func(activeState string) *statetest.Host {
		return withSystemctl(t, `case $1 in show) echo ActiveState=`+activeState+`;; is-enabled) echo disabled; exit 1;; esac`)
	}
	deaf("inactive").Fails("does not stay running", "service.running", "name", "app")
	deaf("active").Fails("has not stopped", "service.dead", "name", "app")
	deaf("activating").Fails("has not stopped", "service.dead", "name", "app")
	deaf("active").Fails("no effect", "service.enabled", "name", "app")
	deaf("active").Fails("no effect", "service.masked", "name", "app")
	for _, function := range []string{"service.running", "service.dead", "service.enabled", "service.disabled"} {
		withSystemctl(t, "echo timed out >&2; exit 1").Fails("timed out", function, "name", "app")
	}
}

func TestAServiceMayShowAMomentAfterItsStart(t *testing.T) {
	marks := t.TempDir()
	host := withSystemctl(t, `cd '`+marks+`'; case $1 in
start) touch started;;
show) if [ -e looked ]; then echo ActiveState=active; else echo ActiveState=inactive; [ ! -e started ] || touch looked; fi;;
esac`)
	if got := host.Apply("service.running", "name", "app"); got.Changes.Get("app") != true {
		t.Errorf("got %+v", got)
	}
}
