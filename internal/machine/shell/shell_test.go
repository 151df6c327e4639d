package shell

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/testkit"
)

func sh(script string) []string { return []string{"sh", "-c", script} }

func TestRun(t *testing.T) {
	for name, test := range map[string]struct {
		command Command
		want    Result
	}{
		"streams":      {Command{Argv: sh("echo a; echo b >&2; exit 3")}, Result{Code: 3, Stdout: "a\n", Stderr: "b\n"}},
		"merged":       {Command{Argv: sh("echo a; echo b >&2; echo c"), MergeStderr: true}, Result{Stdout: "a\nb\nc\n"}},
		"no input":     {Command{Argv: []string{"cat"}}, Result{}},
		"input":        {Command{Argv: []string{"cat"}, Stdin: strings.NewReader("x")}, Result{Stdout: "x"}},
		"unread input": {Command{Argv: []string{"true"}, Stdin: strings.NewReader(strings.Repeat("x", 1<<20))}, Result{}},
		"clean env":    {Command{Argv: []string{"env"}, CleanEnv: true, Env: []string{"A=1", "A=2"}}, Result{Stdout: "A=2\n"}},
		"umask":        {Command{Argv: sh("umask"), Umask: arg.Mode{Bits: 0o27, Set: true}}, Result{Stdout: "0027\n"}},
		"folder":       {Command{Argv: []string{"pwd"}, Dir: "/"}, Result{Stdout: "/\n"}},
		"signal":       {Command{Argv: sh("kill -9 $$")}, Result{Code: -9}},
	} {
		got, err := test.command.Run(t.Context())
		got.Pid = 0
		if diff := cmp.Diff(test.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestOutputErrors(t *testing.T) {
	for want, command := range map[string]Command{
		"sh exited with status 2: no": {Argv: sh("echo no >&2; exit 2")},
		"cannot run no-such-program":  {Argv: []string{"no-such-program"}},
		"which is not a folder":       {Argv: []string{"true"}, Dir: "/no/such"},
		"no-such-user does not exist": {Argv: []string{"true"}, User: "no-such-user"},
		"printed more than 16 MiB":    {Argv: sh("head -c 20000000 /dev/zero")},
		"the command is empty":        {},
	} {
		if _, err := command.Output(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTimeoutEndsTheGroup(t *testing.T) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	released := make(chan struct{})
	go func() {
		_, _ = os.ReadFile(fifo) // returns once the grandchild has gone
		close(released)
	}()
	got, err := Command{Argv: sh("trap '' TERM; sleep 600 >" + fifo + " & trap - TERM; echo begun; wait"), Timeout: 500 * time.Millisecond}.Run(t.Context())
	if !errors.Is(err, ErrTimeout) || got.Stdout != "begun\n" {
		t.Fatalf("got %+v, %v", got, err)
	}
	<-released
}

func TestBackgroundChildIsLeftRunning(t *testing.T) {
	defer func(usual time.Duration) { grace = usual }(grace)
	grace = 300 * time.Millisecond
	out, err := Output(t.Context(), sh("sleep 600 & echo $!")...)
	pid, _ := strconv.Atoi(strings.TrimSpace(out))
	if err != nil || pid == 0 {
		t.Fatalf("got %q, %v", out, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the child had gone: %v", err)
	}
}

func TestUser(t *testing.T) {
	testkit.NeedRoot(t)
	got, err := Command{Argv: sh("id -un; echo $USER"), Dir: "/"}.Output(WithUser(t.Context(), "nobody"))
	if err != nil || got != "nobody\nnobody\n" {
		t.Errorf("got %q, %v", got, err)
	}
}
