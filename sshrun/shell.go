package sshrun

import (
	"context"
	"errors"

	"golang.org/x/crypto/ssh"
)

// Terminal is the window of someone who types.
type Terminal struct {
	Name          string // as in $TERM
	Columns, Rows int
}

// Shell is [Conn.Start] for someone who types: a terminal, if one is given, echoes and edits lines as usual.
// An empty line starts the user's login shell.
func (c *Conn) Shell(ctx context.Context, line string, terminal *Terminal) (*Process, error) {
	return c.start(ctx, func(session *ssh.Session) error {
		if err := c.prepare(session); err != nil {
			return c.lostOr(err)
		}
		if terminal != nil && session.RequestPty(terminal.Name, terminal.Rows, terminal.Columns, nil) != nil {
			return c.lostOr(errors.New("the host refused a terminal"))
		}
		if line == "" && session.Shell() != nil || line != "" && session.Start(line) != nil {
			return c.lostOr(errors.New("the host refused a shell"))
		}
		return nil
	})
}

// Resize tells the process that its terminal has a new size.
func (p *Process) Resize(columns, rows int) error { return p.session.WindowChange(rows, columns) }
