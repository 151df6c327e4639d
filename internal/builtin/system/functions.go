// Package system restarts the host.
package system

import (
	"context"
	"errors"
	"os/exec"
	"strconv"

	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("system.reboot", module.ChangesHost, rebootArgs{}, reboot, module.NoPillar, module.EndsConnection)
}

type rebootArgs struct {
	Minutes int `arg:"at_time"` // How many minutes from now.
}

// reboot has the host restart, and returns what shutdown printed. It does not wait: in an orchestration, salt.wait_for_event does.
func reboot(ctx context.Context, _ *module.Env, a rebootArgs) (string, error) {
	if a.Minutes < 0 {
		return "", errors.New("at_time cannot be below 0")
	}
	when := "now"
	if a.Minutes > 0 {
		when = "+" + strconv.Itoa(a.Minutes)
	}
	printed, err := shell.Command{Argv: []string{"shutdown", "-r", when}}.Output(ctx)
	if errors.Is(err, exec.ErrNotFound) && a.Minutes == 0 { // BusyBox
		return shell.Command{Argv: []string{"reboot"}}.Output(ctx)
	}
	return printed, err
}
