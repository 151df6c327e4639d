package sshrun

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"golang.org/x/crypto/ssh"
)

// Conn is a connection to one host, which ends by itself if the host stops answering keepalives.
// It is safe for concurrent use, and may run several commands at once.
type Conn struct {
	client        *ssh.Client
	link          *link
	environment   []string
	forwardsAgent bool
	alive         context.Context
	end           context.CancelCauseFunc
}

func newConn(client *ssh.Client, link *link, r *route) *Conn {
	c := &Conn{client: client, link: link, environment: r.environment}
	c.alive, c.end = context.WithCancelCause(context.Background())
	go func() {
		_ = client.Wait() // always an error, and seldom more than EOF
		c.end(errLost)
	}()
	if r.aliveInterval > 0 {
		go c.keepAlive(link, r.aliveInterval, max(1, r.aliveCount))
	}
	return c
}

var errLost = errors.New("the connection was lost")

// keepAlive takes any byte as a sign of life, since an answer may queue behind a large transfer.
func (c *Conn) keepAlive(link *link, interval time.Duration, allowed int) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	asking := make(chan struct{}, 1)
	for silent := 0; ; {
		select {
		case <-c.alive.Done():
			return
		case <-ticker.C:
		}
		if silent++; link.heard.Swap(false) {
			silent = 0
		}
		if silent >= allowed {
			c.end(fmt.Errorf("%w: the host has not answered for %v", errLost, time.Duration(silent)*interval))
			_ = c.client.Close()
			return
		}
		select {
		case asking <- struct{}{}:
			go func() {
				_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is an answer too
				<-asking
			}()
		default:
		}
	}
}

// Err returns why the connection ended, or nil while it lasts.
func (c *Conn) Err() error { return context.Cause(c.alive) }

// Close ends the connection without waiting for the host.
func (c *Conn) Close() error {
	c.end(net.ErrClosed)
	_ = c.client.Close() // fails only if the connection has already ended
	return nil
}

// lostOr returns why the connection ended if it has, which says more than the EOF that it causes.
func (c *Conn) lostOr(err error) error {
	select {
	case <-c.alive.Done():
		return c.Err()
	case <-time.After(50 * time.Millisecond): // channels close just before the connection does
		return err
	}
}
