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
		{[]any{"changes", nil, "result", nil}, state.Succeeded, state.Pending},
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

func TestScriptedOutcomes(t *testing.T) {
	for _, test := range []struct {
		function  string
		real, dry state.Outcome
		changes   bool
	}{
		{"test.nop", state.Succeeded, state.Succeeded, false},
		{"test.succeed_without_changes", state.Succeeded, state.Succeeded, false},
		{"test.succeed_with_changes", state.Succeeded, state.Pending, true},
		{"test.fail_without_changes", state.Failed, state.Failed, false},
		{"test.fail_with_changes", state.Failed, state.Pending, true},
	} {
		host := statetest.New(t)
		applied, predicted := host.Apply(test.function, "name", "x"), host.Predict(test.function, "name", "x")
		if applied.Outcome != test.real || predicted.Outcome != test.dry || applied.Changes.Has("testing") != test.changes {
			t.Errorf("%s: got %+v, and in a dry run %+v", test.function, applied, predicted)
		}
	}
	if got := statetest.New(t).Apply("test.show_notification", "name", "x", "text", "Read me"); got.Outcome != state.Succeeded || got.Comment != "Read me" {
		t.Errorf("got %+v", got)
	}
}
