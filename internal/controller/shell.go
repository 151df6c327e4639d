package controller

import (
	"context"

	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// Shell logs in to a host and has use attend to its shell, which is on a terminal if there is a window.
// The connection ends with ctx.
func (c *Controller) Shell(ctx context.Context, host *roster.Host, sudo bool, window *sshrun.Terminal, use func(*sshrun.Process) error) error {
	options, err := host.Runner()
	if err != nil {
		return err
	}
	options.Sudo = options.Sudo && sudo
	conn, err := c.unobserved(false).dial(ctx, host)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	process, err := thin.StartShell(ctx, conn, options, window)
	if err != nil {
		return err
	}
	return use(process)
}
