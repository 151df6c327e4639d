package alternatives

import (
	"os"
	"testing"

	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestOnlyAnAnswerMeansAbsent(t *testing.T) {
	for script, want := range map[string]state.Outcome{
		"echo error: no alternatives for vi >&2; exit 2":       state.Succeeded,
		"echo /bin/b - priority 1":                             state.Succeeded,
		"echo /bin/a - priority 1":                             state.Pending,
		"echo error: /var/lib/vi is corrupt >&2; exit 2":       state.Failed,
		"echo lib.so: No such file or directory >&2; exit 127": state.Failed,
		"kill -9 $$": state.Failed,
	} {
		host := statetest.New(t)
		if err := os.Chmod(host.Write("update-alternatives", "#!/bin/sh\n"+script), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", host.Dir)
		if got := host.Predict("alternatives.remove", "name", "vi", "path", "/bin/a"); got.Outcome != want {
			t.Errorf("%s: got %+v", script, got)
		}
	}
}
