package virtualenv

import (
	"testing"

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
