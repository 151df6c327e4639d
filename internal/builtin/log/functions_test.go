package log

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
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

func TestLevels(t *testing.T) {
	for function, level := range map[string]string{
		"log.debug": "DEBUG", "log.info": "INFO", "log.warning": "WARN", "log.error": "ERROR", "log.critical": "ERROR", "log.exception": "ERROR",
	} {
		var out strings.Builder
		env := module.NewEnv(data.Target{})
		env.Log = slog.New(slog.NewTextHandler(&out, &slog.HandlerOptions{Level: slog.LevelDebug}))
		moduletest.CheckIn(t, env, []moduletest.Case{{Function: function, Args: arg.Of(7), Want: "True"}})
		if !strings.HasSuffix(out.String(), "level="+level+" msg=7\n") {
			t.Errorf("%s logged %q", function, out.String())
		}
	}
}
