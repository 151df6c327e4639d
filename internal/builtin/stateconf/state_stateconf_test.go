package stateconf

import (
	"testing"

	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestAnyParametersChangeNothing(t *testing.T) {
	h := statetest.New(t)
	h.Unchanged("stateconf.set", "name", "params", "port", 80)
	h.Unchanged("stateconf.context", "name", "params", "port", 80)
}
