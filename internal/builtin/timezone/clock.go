package timezone

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/internal/format/textedit"
	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

// clockIsLocal reports whether the hardware clock keeps local time.
func clockIsLocal(env *module.Env) (bool, error) {
	text, err := hostfs.ReadIfAny(env.SystemPath(adjtime))
	return strings.Contains(textedit.Ended(text), "\nLOCAL\n"), err
}

// setClockMode says whether the hardware clock keeps local time or UTC.
func setClockMode(ctx context.Context, env *module.Env, local bool) error {
	if env.RunsSystemd() {
		_, err := shell.Output(ctx, "timedatectl", "set-local-rtc", fmt.Sprint(local))
		return err
	}
	text, err := hostfs.ReadIfAny(env.SystemPath(adjtime))
	if err != nil {
		return err
	}
	return hostfs.WriteText(ctx, env.SystemPath(adjtime), withClockMode(text, local))
}

// withClockMode returns an adjtime file that keeps the drift that was measured.
func withClockMode(text string, local bool) string {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 {
		lines = []string{"0.0 0 0.0", "0"}
	}
	mode := "UTC"
	if local {
		mode = "LOCAL"
	}
	return lines[0] + "\n" + lines[1] + "\n" + mode + "\n"
}
