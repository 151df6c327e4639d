package sshrun

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
)

// link is the stream under an SSH connection: a socket, a channel through a bastion, or a command's pipes.
type link struct {
	net.Conn
	out       batchWriter
	afterRead func()
	greeting  atomic.Pointer[string] // the first bytes received
	heard     atomic.Bool            // something has arrived since the last keepalive
	ended     atomic.Bool
}

func (d *Dialer) open(ctx context.Context, r *route, lent lender, depth int) (*link, error) {
	var conn net.Conn
	var err error
	switch {
	case len(r.jumps) > 0:
		conn, err = d.jump(ctx, r, lent, depth)
	case r.proxyCommand != "":
		conn, err = startProxy(r.proxyCommand)
	default:
		conn, err = dialDirectly(ctx, r)
	}
	if err != nil {
		return nil, err
	}
	return &link{Conn: conn, out: batchWriter{to: conn}, afterRead: quickAck(conn)}, nil
}

func dialDirectly(ctx context.Context, r *route) (net.Conn, error) {
	var dialer net.Dialer
	if r.localAddress != "" {
		local, err := net.ResolveTCPAddr(r.network, net.JoinHostPort(r.localAddress, "0"))
		if err != nil {
			return nil, fmt.Errorf("the ssh option BindAddress: %w", err)
		}
		dialer.LocalAddr = local
	}
	conn, err := dialer.DialContext(ctx, r.network, r.endpoint())
	if failed, ok := errors.AsType[*net.OpError](err); ok {
		return nil, failed.Err // the caller names the address
	}
	return conn, err
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if n > 0 {
		l.heard.Store(true)
		l.afterRead()
		// The greeting is read a byte at a time.
		if text := l.greeted(); len(text) < 80 && !strings.Contains(text, "\n") {
			text += string(p[:n])
			l.greeting.Store(&text)
		}
	}
	if err != nil {
		l.ended.Store(true)
	}
	return n, err
}

func (l *link) Write(p []byte) (int, error) { return l.out.Write(p) }

func (l *link) greeted() string {
	if text := l.greeting.Load(); text != nil {
		return *text
	}
	return ""
}

// progress says how far an unfinished handshake got.
func (l *link) progress() string {
	switch greeting := l.greeted(); {
	case greeting == "":
		return "the host sent no SSH greeting"
	case !strings.HasPrefix(greeting, "SSH-"):
		return fmt.Sprintf(`the host said "%s" in place of an SSH greeting`, oneLine(greeting))
	}
	return "the host did not finish the login"
}

// hangUp returns the error for a link that ended during the handshake.
func (l *link) hangUp() error {
	if proxy, ok := l.Conn.(*proxyConn); ok {
		if err := proxy.failure(); err != nil {
			return err
		}
	}
	err := fmt.Errorf("the connection was closed: %s", l.progress())
	greeting := l.greeted()
	busy := strings.HasPrefix(greeting, "Exceeded MaxStartups") || strings.HasPrefix(greeting, "Not allowed at this time")
	if !busy && greeting != "" && !strings.HasPrefix(greeting, "SSH-") {
		return err
	}
	return &hangUpError{err, busy}
}
