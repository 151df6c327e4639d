package cmd

import (
	"slices"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestRun(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	const ok, failed = state.Succeeded, state.Failed
	for _, test := range []struct {
		line    string
		args    []any
		outcome state.Outcome
		changes string // without the pid
	}{
		{"echo a; echo b >&2; exit 2", nil, failed, `{'retcode': 2, 'stdout': 'a', 'stderr': 'b'}`},
		{"exit 3", []any{"success_retcodes", "2,3"}, ok, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{"echo is there; false", []any{"success_stdout", []string{"there"}, "hide_output", true}, ok, `{'retcode': 0, 'stdout': '', 'stderr': ''}`},
		{`cat; echo "$A$B" $LC_TIME; umask`, []any{"stdin", `x\n`, "env", []any{data.NewMap("A", 1), data.NewMap("B", nil)}, "umask", 77}, ok, `{'retcode': 0, 'stdout': 'x\n1 C\n0077', 'stderr': ''}`},
		{"sleep 60", []any{"timeout", 0.05}, failed, `{'retcode': 1, 'stdout': 'Timed out after 0.05 seconds', 'stderr': ''}`},
		{"sleep 60", []any{"timeout", 0.05, "ignore_timeout", true}, ok, `{'retcode': 0, 'stdout': 'Timed out after 0.05 seconds', 'stderr': ''}`},
		{"false", []any{"bg", true}, ok, `{'retcode': None, 'stdout': '', 'stderr': ''}`},
		{"true", []any{"cwd", "relative"}, failed, `{}`},
		{"true", []any{"root", "/mnt"}, failed, `{}`},
		{"true", []any{"with_communicate", false}, failed, `{}`},
		{"echo a", []any{"with_communicate", true}, ok, `{'retcode': 0, 'stdout': 'a', 'stderr': ''}`},
		{"true", []any{"stateful", true}, ok, `{}`},
		{"echo changed=no", []any{"stateful", true}, ok, `{}`},
		{"echo changed=no; false", []any{"stateful", true}, failed, `{}`},
		{"echo changed=maybe", []any{"stateful", true}, failed, `{}`},
		{"echo work; echo changed=yes comment=x n=1", []any{"stateful", true}, ok, `{'retcode': 0, 'stdout': 'work', 'stderr': '', 'changed': 'yes', 'n': '1'}`},
		{`echo '{"changed": true}'`, []any{"stateful", true}, ok, `{'retcode': 0, 'stdout': '', 'stderr': '', 'changed': True}`},
		{"echo chatter", []any{"stateful", true}, failed, `{'retcode': 0, 'stdout': 'chatter', 'stderr': ''}`},
	} {
		got := statetest.New(t).Apply("cmd.run", append(test.args, "name", test.line)...)
		changes := got.Changes.Copy()
		changes.Delete("pid")
		if got.Outcome != test.outcome || changes.String() != test.changes {
			t.Errorf("%s %v: got %v %s %s", test.line, test.args, got.Outcome, changes, got.Comment)
		}
	}
}

func TestDryRunRunsOnlyTestName(t *testing.T) {
	host := statetest.New(t)
	for answer, want := range map[string]state.Outcome{"yes": state.Pending, "no": state.Succeeded, "yes; false": state.Failed} {
		stateful := []any{data.NewMap("test_name", "echo changed="+answer)}
		if got := host.Predict("cmd.run", "name", "touch made", "cwd", host.Dir, "stateful", stateful); got.Outcome != want {
			t.Errorf("changed=%s: got %+v", answer, got)
		}
	}
}

func TestScriptIsPrivateAndRemoved(t *testing.T) {
	host := statetest.New(t)
	host.Serve("s.sh", `ls -l "$0" | cut -c1-10; echo "$#:$1"; exit $2`)
	got := host.Change("cmd.script", "name", "salt://s.sh '$HOME x' 0", "cwd", host.Dir)
	if want := "-r-x------\n2:$HOME x"; got.Changes.Text("stdout") != want {
		t.Errorf("got %s, want %q", got.Changes, want)
	}
	host.Fails("status 4", "cmd.script", "name", "any", "source", "salt://s.sh", "args", []any{"a", 4}, "cwd", host.Dir)
	host.Fails("nobody-at-all", "cmd.script", "name", "salt://s.sh", "runas", "nobody-at-all", "cwd", host.Dir)
	if got := host.Predict("cmd.script", "name", "salt://gone.sh"); got.Outcome != state.Failed {
		t.Errorf("a dry run of a missing script gave %+v", got)
	}
	if left := host.Tree(); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestOutputThatIsCutShortGetsAWarning(t *testing.T) {
	result := statetest.New(t).Apply("cmd.run", "name", "head -c 17000000 /dev/zero")
	if !slices.Equal(result.Warnings, []string{truncationWarning}) {
		t.Errorf("got the warnings %q", result.Warnings)
	}
}
