package cmd

import (
	"syscall"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestFunctionsThatReturnAll(t *testing.T) {
	h := statetest.New(t)
	h.Serve("run.sh", "#!/bin/sh\necho \"$1 {{ 1 + 1 }}\"; echo err >&2; exit 3\n")
	for _, test := range []struct {
		function string
		args     arg.List
		want     string
	}{
		{"cmd.run_all", arg.Of("sh -c 'echo out; echo err >&2; exit 3'"), "{'retcode': 3, 'stdout': 'out', 'stderr': 'err'}"},
		{"cmd.exec_code_all", arg.Of("sh", "echo a; exit 2"), "{'retcode': 2, 'stdout': 'a', 'stderr': ''}"},
		{"cmd.script", arg.Of("salt://run.sh", "hello"), "{'retcode': 3, 'stdout': 'hello {{ 1 + 1 }}', 'stderr': 'err'}"},
	} {
		ctx, failed := module.TrackFailure(t.Context())
		got, err := h.Env.Call(ctx, test.function, test.args)
		testkit.Check(t, err)
		if all := got.(*data.Map); !data.Truth(all.Get("pid")) || !all.Delete("pid") || all.String() != test.want || !failed() {
			t.Errorf("%s: got %s, failed=%t", test.function, all, failed())
		}
	}
}

func TestScriptRetcodeRendersAndHasExecLooks(t *testing.T) {
	h := statetest.New(t)
	h.Serve("run.sh", "#!/bin/sh\nexit {{ 2 + 2 }}\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "cmd.script_retcode", Args: arg.Of("salt://run.sh"), Want: "4"},
		{Function: "cmd.has_exec", Args: arg.Of("sh"), Want: "True"},
		{Function: "cmd.has_exec", Args: arg.Of("no-such-program"), Want: "False"},
	})
}

func TestRunBgReturnsWhileTheCommandRuns(t *testing.T) {
	h := statetest.New(t)
	testkit.Check(t, syscall.Mkfifo(h.Path("pipe"), 0o600))
	// The command waits at the pipe until this test reads it.
	got, err := h.Env.Call(t.Context(), "cmd.run_bg", arg.Of([]string{"sh", "-c", "printf $$ >pipe"}, h.Dir))
	testkit.Check(t, err)
	if want := "{'pid': " + h.Read("pipe") + "}"; data.Repr(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestShellsLeavesOutComments(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Write("etc/shells", "# valid login shells\n/bin/one\n\n/bin/two\n")
	got, err := h.Env.Call(t.Context(), "cmd.shells", arg.List{})
	if shown := data.Repr(got); err != nil || shown != "['/bin/one', '/bin/two']" {
		t.Errorf("got %s, %v", shown, err)
	}
}

func TestTheWatchStateRunsOnlyOnAChange(t *testing.T) {
	h := statetest.New(t)
	args := []any{"name", "echo ran >file", "cwd", h.Dir}
	h.Unchanged("cmd.watch", args...)
	s, _, err := state.Lookup("cmd.watch").Bind(data.NewMap(args...))
	testkit.Check(t, err)
	if got := state.React(t.Context(), h.Env, s.(state.Watcher)); got.Outcome != state.Succeeded {
		t.Errorf("got %+v", got)
	}
	h.Want("file", "ran\n")
}

func TestArgumentsByPositionAreInSaltsOrder(t *testing.T) {
	h := statetest.New(t)
	h.Serve("run.sh", "#!/bin/sh\nexit {{ 2 + 2 }}\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "cmd.run_bg", Args: arg.Of("true", h.Dir, "no-such-user"), WantErr: "no-such-user"},
		{Function: "cmd.exec_code", Args: arg.Of("sh", "echo $1", h.Dir, []string{"first"}), Want: "first"},
		{Function: "cmd.shell", Args: arg.Of("echo $A", nil, nil, nil, nil, nil, data.NewMap("A", "b")), Want: "b"},
		{Function: "cmd.script_retcode", Args: arg.Of("salt://run.sh", nil, nil, nil, nil, nil, nil, nil, nil, "jinja"), Want: "4"},
		{Function: "cmd.exec_code", Args: arg.Of("sh", ":", nil, nil, "more"), WantErr: "at most 4"},
		{Function: "cmd.exec_code", Args: arg.List{Positional: []data.Value{"sh", ":", "/"}, Keywords: data.NewMap("cwd", "/tmp")}, WantErr: "twice"},
	})
}

func TestAScriptWithoutATemplateRefusesASlip(t *testing.T) {
	h := statetest.New(t)
	h.Serve("run.sh", "#!/bin/sh\ntouch ran\n")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{{
		Function: "cmd.script", Args: arg.List{Keywords: data.NewMap("source", "salt://run.sh", "cwd", h.Dir, "runass", "app")}, WantErr: `did you mean "runas"`,
	}})
	if left := h.Tree(); len(left) > 0 {
		t.Errorf("the script ran: %v", left)
	}
	if _, warnings, err := state.Lookup("cmd.script").Bind(data.NewMap("name", "salt://run.sh", "colour", "red")); err != nil || len(warnings) != 1 {
		t.Errorf("an unknown argument gives %q, %v", warnings, err)
	}
}

func TestATemplatedScriptRefusesASlipThatItDoesNotRead(t *testing.T) {
	h := statetest.New(t)
	h.Serve("plain.sh", "touch ran # runass\nexit {{ 3 }}\n")
	h.Serve("reads.sh", "{% include 'part.sh' %}")
	h.Serve("part.sh", "exit {{ runass }}\n")
	args := func(source string) arg.List {
		return arg.List{Keywords: data.NewMap("source", source, "cwd", h.Dir, "template", "jinja", "runass", 5)}
	}
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "cmd.script", Args: args("salt://plain.sh"), WantErr: `did you mean "runas"`},
		{Function: "cmd.script_retcode", Args: args("salt://plain.sh"), WantErr: `did you mean "runas"`},
		{Function: "cmd.script_retcode", Args: args("salt://reads.sh"), Want: "5"},
	})
	if left := h.Tree(); len(left) > 0 {
		t.Errorf("the script ran: %v", left)
	}
}
