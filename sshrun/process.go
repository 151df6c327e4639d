package sshrun

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/crypto/ssh"
)

// Process is a command running on a host.
type Process struct {
	// Stdin must be closed for the command to see the end of its input.
	Stdin io.WriteCloser
	// Stdout and Stderr must both be read: about 2 MiB left unread in either stalls the command.
	Stdout, Stderr io.Reader

	conn    *Conn
	session *ssh.Session
}

// rawTerminal passes every byte as it is, in both directions.
var rawTerminal = ssh.TerminalModes{
	ssh.ECHO: 0, ssh.ECHONL: 0, ssh.ICANON: 0, ssh.ISIG: 0, ssh.IEXTEN: 0, ssh.OPOST: 0, ssh.PARMRK: 0,
	ssh.ICRNL: 0, ssh.INLCR: 0, ssh.IGNCR: 0, ssh.ISTRIP: 0, ssh.IXON: 0, ssh.IXOFF: 0, ssh.CS8: 1,
}

// Start runs a line in the user's login shell; quoting is the caller's business.
// The context bounds only the start. The caller must close the Process.
//
// With terminal, the command gets a raw terminal without echo: stderr then
// arrives on Stdout, and closing Stdin does not reach the command.
func (c *Conn) Start(ctx context.Context, line string, terminal bool) (*Process, error) {
	return c.start(ctx, func(session *ssh.Session) error {
		if err := c.prepare(session); err != nil {
			return c.lostOr(err)
		}
		if terminal {
			if err := session.RequestPty("dumb", 24, 80, rawTerminal); err != nil {
				return c.lostOr(errors.New("the host refused a terminal"))
			}
		}
		if err := session.Start(line); err != nil {
			return c.lostOr(errors.New("the host refused to run a command"))
		}
		return nil
	})
}

// prepare waits for no reply, as ssh does not.
func (c *Conn) prepare(session *ssh.Session) error {
	for _, variable := range c.environment {
		name, value, _ := strings.Cut(variable, "=")
		if _, err := session.SendRequest("env", false, ssh.Marshal(struct{ Name, Value string }{name, value})); err != nil {
			return err
		}
	}
	if !c.forwardsAgent {
		return nil
	}
	_, err := session.SendRequest("auth-agent-req@openssh.com", false, nil)
	return err
}

func (c *Conn) start(ctx context.Context, request func(*ssh.Session) error) (*Process, error) {
	return await(ctx, func() (*Process, error) {
		session, err := c.client.NewSession()
		if err != nil {
			return nil, fmt.Errorf("cannot open a session: %w", c.lostOr(errors.New(oneLine(err.Error()))))
		}
		// These fail only on a session that has been used.
		p := &Process{conn: c, session: session}
		p.Stdin, _ = session.StdinPipe()
		p.Stdout, _ = session.StdoutPipe()
		p.Stderr, _ = session.StderrPipe()
		if err = context.Cause(ctx); err == nil {
			err = errors.Join(request(session), context.Cause(ctx))
		}
		if err != nil {
			_ = session.Close()
			return nil, err
		}
		return p, nil
	})
}

// Wait waits for the command and returns its exit status, or 128 plus the number of the signal
// that ended it. An error means that the outcome is unknown, as when the connection was lost.
func (p *Process) Wait() (int, error) {
	err := p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	}
	if err != nil {
		return -1, p.conn.lostOr(errors.New("the session ended without an exit status"))
	}
	return 0, nil
}

// Close ends the session. A command that is still running loses its streams, but is not killed.
func (p *Process) Close() error {
	if err := p.session.Close(); !errors.Is(err, io.EOF) && p.conn.Err() == nil {
		return err
	}
	return nil
}
