package test

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestConfigurable(t *testing.T) {
	for _, test := range []struct {
		args      []any
		real, dry state.Outcome
	}{
		{nil, state.Succeeded, state.Pending},
		{[]any{"changes", false, "result", false}, state.Failed, state.Succeeded},
		{[]any{"result", false, "allow_test_mode_failure", true}, state.Failed, state.Failed},
		{[]any{"result", "perhaps"}, state.Failed, state.Failed},
	} {
		host, args := statetest.New(t), append(test.args, "name", "x")
		applied, predicted := host.Apply("test.configurable_test_state", args...), host.Predict("test.configurable_test_state", args...)
		if applied.Outcome != test.real || predicted.Outcome != test.dry {
			t.Errorf("%v: got %+v, and in a dry run %+v", test.args, applied, predicted)
		}
	}
}

func TestCheckPillar(t *testing.T) {
	host := statetest.New(t)
	host.Env.Pillar = data.NewMap("app", data.NewMap("port", 80, "hosts", []string{"a"}))
	host.Unchanged("test.check_pillar", "name", "x", "integer", "app:port", "listing", "app:hosts", "dictionary", "app")
	host.Fails(`"app:user" is missing`, "test.check_pillar", "name", "x", "present", []string{"app", "app:user"})
	host.Fails("holds an integer, not text", "test.check_pillar", "name", "x", "string", "app:port")
}
