package log

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestOnlyWarningsAreNotRepeated(t *testing.T) {
	var out strings.Builder
	env := module.NewEnv(data.Target{})
	env.Log = slog.New(slog.NewTextHandler(&out, nil))
	for _, message := range []string{"old", "other", "old"} {
		_, _ = Warning(t.Context(), env, args{Message: message})
		_, _ = Error(t.Context(), env, args{Message: message})
	}
	for line, want := range map[string]int{"WARN msg=old": 1, "WARN msg=other": 1, "ERROR msg=old": 2} {
		if got := strings.Count(out.String(), line); got != want {
			t.Errorf("%q was logged %d times, want %d", line, got, want)
		}
	}
}
