package thin

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestProgramsDoNotInheritTheRunnersTimerSlack(t *testing.T) {
	slackOf := func(pid int) (string, error) {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/timerslack_ns", pid))
		return strings.TrimSpace(string(text)), err
	}
	usual, err := slackOf(os.Getpid())
	if err != nil {
		t.Skip(err)
	}
	p := startProcess(t, runnerCommand(t, t.TempDir()), nil)
	for range 20 { // so that several of its threads start one
		if got := testkit.Must(p.session.call(t.Context(), "cmd.run", arg.Of("cat /proc/self/timerslack_ns"))); got != usual {
			t.Fatalf("a program has a slack of %v ns, want %s", got, usual)
		}
	}
	// It takes a privilege to read another process's.
	if own, err := slackOf(p.command.Process.Pid); err == nil && own != "1000000" {
		t.Errorf("the runner has a slack of %s ns", own)
	}
}
