// Package sshrun reaches hosts over SSH.
package sshrun

import (
	"context"
	"io"
	"time"
)

// Host says how to reach and log in to one host. What is unset comes from the user's ssh config.
type Host struct {
	Address        string
	Port           int
	User           string
	Password       string
	KeyFile        string
	KeyPassphrase  string
	IdentitiesOnly bool
	Timeout        time.Duration // for connecting and logging in, retries included
	Options        []string      // Key=value, as ssh -o takes them
	RemoteForwards []string      // as ssh -R takes them
	KnownHostsFile string
	HostKeys       HostKeyPolicy
}

// HostKeyPolicy says what to do about a host's key.
type HostKeyPolicy int

// The policies.
const (
	CheckHostKeys    HostKeyPolicy = iota // refuse an unknown key, unless the ssh options say otherwise
	AcceptNewHostKey                      // -i
	IgnoreHostKeys                        // --no-host-keys
)

// Dialer holds what connections share: keys, the agent, known_hosts, ssh config, bastions. The zero value works.
type Dialer struct {
	// Warn is told of what cannot be honoured but does not stop a connection.
	Warn func(message string)
}

// Dial connects and logs in. It never prompts.
func (d *Dialer) Dial(ctx context.Context, host Host) (*Conn, error) { panic("unwritten") }

// Close ends shared connections.
func (d *Dialer) Close() error { panic("unwritten") }

// Conn is one connection, with keepalives.
type Conn struct{}

// Process is a command running on the host.
type Process struct {
	Stdin          io.WriteCloser
	Stdout, Stderr io.Reader
}

// Start runs a line in the login shell, with a terminal if asked.
func (c *Conn) Start(ctx context.Context, line string, terminal bool) (*Process, error) {
	panic("unwritten")
}

// Wait returns the exit status.
func (p *Process) Wait() (int, error) { panic("unwritten") }

// Close ends the session.
func (p *Process) Close() error { panic("unwritten") }

// Upload writes a new file of mode 0700 by SFTP. The error matches ErrNoSFTP if the host has no server for it.
func (c *Conn) Upload(ctx context.Context, path string, content []byte) error { panic("unwritten") }

// ErrNoSFTP means that the host refuses the sftp subsystem.
var ErrNoSFTP error

// Close ends the connection without waiting for the host.
func (c *Conn) Close() error { panic("unwritten") }
