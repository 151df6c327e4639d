package controller

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/placeholder"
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

// OneHost returns the host that a target picks. It is an error if it picks more.
func (c *Controller) OneHost(ctx context.Context, target match.Target) (*roster.Host, error) {
	if placeholder.Wanted(c.site.Config.Opts) {
		return nil, errNoDecryptInShell
	}
	hosts, err := roster.Select(ctx, c.Roster, target, false)
	if err != nil {
		return nil, err
	}
	if len(hosts) > 1 {
		return nil, fmt.Errorf("'%s' matches %d hosts, such as %s and %s: name one", target.Expression, len(hosts), hosts[0].ID, hosts[1].ID)
	}
	return hosts[0], nil
}
