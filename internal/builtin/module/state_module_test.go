package module

import (
	"testing"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin/cmd"
	_ "github.com/xssh/xssh/internal/builtin/file"
	_ "github.com/xssh/xssh/internal/builtin/test"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestRun(t *testing.T) {
	const ok, failed = state.Succeeded, state.Failed
	for _, test := range []struct {
		args    []any
		outcome state.Outcome
		changes string
	}{
		{[]any{"name", "test.ping"}, ok, `{'ret': True}`},
		{[]any{"name", "test.false"}, failed, `{'ret': False}`},
		{[]any{"name", "cmd.run", "cmd", "sh -c 'echo no; exit 3'"}, failed, `{'ret': 'no'}`},
		{[]any{"name", "cmd.run", "cmd", "false", "ignore_retcode", true}, ok, `{'ret': ''}`},
		{[]any{"name", "test.echo", "text", "x", "stray", 1}, ok, `{'ret': 'x'}`},
		{[]any{"name", "test.arg", "args", []int{1}, "m_name", "n", "kwargs", data.NewMap("k", 2)}, ok, `{'ret': {'args': [1], 'kwargs': {'name': 'n', 'k': 2}}}`},
		{[]any{"name", "id", "test.echo", []any{"a"}, "test.echo:2", []any{data.NewMap("text", "b")}}, ok, `{'test.echo': 'a', 'test.echo:2': 'b'}`},
		{[]any{"name", "id", "test.kwarg", []any{data.NewMap("inner", data.NewMap("retcode", 1))}, "test.ping", nil}, failed, `{'test.ping': True}`},
	} {
		if got := statetest.New(t).Apply("module.run", test.args...); got.Outcome != test.outcome || got.Changes.String() != test.changes {
			t.Errorf("%v: got %+v", test.args, got)
		}
	}
	host := statetest.New(t)
	host.Fails(`test.echo: the argument "text" is required`, "module.run", "name", "test.echo")
	host.Fails("TypeError: why", "module.run", "name", "test.raise_exception", "m_name", "TypeError", "args", []string{"why"})
	host.Write("full/file", "")
	host.Fails("directory not empty", "module.run", "name", "file.rmdir", "path", host.Path("full"))
	host.Unchanged("module.wait", "name", "test.exception")
}

func TestWaitActsOnlyOnAChange(t *testing.T) {
	host := statetest.New(t)
	for _, function := range []string{"module.wait", "module.watch"} {
		host.Unchanged(function, "name", "test.ping")
		s, _, err := state.Lookup(function).Bind(data.NewMap("name", "test.ping"))
		testkit.Check(t, err)
		if got := state.React(t.Context(), host.Env, s.(state.Watcher)); got.Outcome != state.Succeeded || got.Changes.String() != "{'ret': True}" {
			t.Errorf("%s: got %+v", function, got)
		}
	}
}
