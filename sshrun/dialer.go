package sshrun

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/format/printable"
)

// Dialer holds what connections share: keys, the agent, known_hosts, the ssh
// config and bastions, each read or opened once. The zero value works, and it
// is safe for concurrent use.
type Dialer struct {
	// Warn is told, once each, of what cannot be honoured but does not stop a connection.
	// It may be nil, and is called from many goroutines.
	Warn func(message string)
	// ConfigFile replaces the user's and the system's ssh config, as ssh -F does. "none" reads neither.
	ConfigFile string

	cache     memo.Table
	warned    sync.Map
	recording sync.Mutex

	mu       sync.Mutex
	bastions map[string]*bastion
	shared   []io.Closer
	closed   bool
}

// Dial connects and logs in. It never prompts. A host that hangs up before the
// login, as a busy sshd does, is tried again; a closed port or a refused login is not.
// The error matches [ErrHostKey] or [ErrLogin] for a refusal, and [context.DeadlineExceeded] for a timeout.
// Once Dial has returned, ctx has no effect on the connection.
func (d *Dialer) Dial(ctx context.Context, host Host) (*Conn, error) {
	prepareSigning()
	limited, cancel := context.WithTimeout(ctx, cmp.Or(host.Timeout, defaultTimeout))
	defer cancel()
	r, err := d.route(limited, host, "root")
	if err != nil {
		return nil, err
	}
	return d.connect(ctx, r, lender{host.HostKeys, r}, 0)
}

// prepareSigning has Go work out its tables for Ed25519 while the first sshd starts, and not while that waits for a signature.
var prepareSigning = sync.OnceFunc(func() { go ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)) })

// Close ends the connections to the agent and to bastions, and with those every [Conn] behind one.
// Other connections stay open.
func (d *Dialer) Close() error {
	d.mu.Lock()
	shared := d.shared
	d.shared, d.closed = nil, true
	d.mu.Unlock()
	for _, closer := range shared {
		_ = closer.Close() // it may have ended by itself
	}
	return nil
}

func (d *Dialer) closeLater(closer io.Closer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		_ = closer.Close()
		return
	}
	d.shared = append(d.shared, closer)
}

func (d *Dialer) warnOnce(message string) {
	if _, said := d.warned.LoadOrStore(message, true); !said && d.Warn != nil {
		d.Warn(message)
	}
}

const (
	firstPause   = 50 * time.Millisecond
	longestPause = 2 * time.Second
	// mostHangUps ends the retries early at a port that never says that it is only busy.
	mostHangUps = 10
)

// hangUpError is a connection that ended before the login did.
type hangUpError struct {
	error
	busy bool
}

// errMoreOffers asks for a new connection, on which to try the remaining keys.
var errMoreOffers = errors.New("the host ended the login before every key was tried")

func (d *Dialer) connect(ctx context.Context, r *route, lent lender, depth int) (*Conn, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.timeout, timeoutError(r.timeout))
	defer cancel()
	l := &login{identity: r.identity, dialer: d, refused: map[string]bool{}, hint: loadHint(r)}
	backoff, hangUps, refusals, redialled := firstPause, 0, 0, false
	for {
		conn, err := d.attempt(ctx, r, l, lent, depth)
		if err == nil {
			if redialled || l.hint.accepted != nil {
				l.hint.save(l.accepted())
			}
			return conn, nil
		}
		hangUp, hungUp := errors.AsType[*hangUpError](err)
		var pause time.Duration
		switch {
		case errors.Is(err, errMoreOffers):
			redialled = true
		case hungUp && (hangUp.busy || hangUps < mostHangUps):
			hangUps++
			pause, backoff = backoff/2+rand.N(backoff), min(2*backoff, longestPause)
		case errors.Is(err, syscall.ECONNREFUSED) && refusals+1 < r.attempts:
			refusals++
			pause = time.Second
		default:
			return nil, r.failed(err)
		}
		if cause := clock.Sleep(ctx, pause); cause != nil {
			return nil, r.failed(fmt.Errorf("%w: %w", cause, err))
		}
	}
}

func (r *route) failed(err error) error {
	if errors.Is(err, ErrLogin) {
		return fmt.Errorf("cannot log in to %s as %s: %w", r.endpoint(), r.user, err)
	}
	return fmt.Errorf("cannot connect to %s: %w", r.endpoint(), err)
}

type timeoutError time.Duration

func (e timeoutError) Error() string { return fmt.Sprintf("timed out after %v", time.Duration(e)) }
func (timeoutError) Unwrap() error   { return context.DeadlineExceeded }

func (d *Dialer) attempt(ctx context.Context, r *route, l *login, lent lender, depth int) (*Conn, error) {
	check, err := d.newHostCheck(ctx, r.trust)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	exchanged := func() bool { return false }
	if r.connectTimeout > 0 {
		exchanged = time.AfterFunc(r.connectTimeout, func() { cancel(timeoutError(r.connectTimeout)) }).Stop
		defer exchanged()
	}
	link, err := d.open(ctx, r, lent, depth)
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	l.restart(link, check)
	conn, err := await(ctx, func() (*Conn, error) {
		raw, channels, requests, err := ssh.NewClientConn(link, r.endpoint(), &ssh.ClientConfig{
			Config: r.algorithms, User: r.user, AuthCallback: l.next,
			HostKeyAlgorithms: check.preferredAlgorithms(),
			HostKeyCallback: func(name string, address net.Addr, key ssh.PublicKey) error {
				exchanged()
				return check.callback(name, address, key)
			},
		})
		if err != nil {
			return nil, explain(err, link, l)
		}
		conn := newConn(ssh.NewClient(raw, channels, requests), link, r)
		if check.changed {
			return conn, nil
		}
		return conn, conn.startForwarding(r, d.warnOnce)
	})
	if err != nil {
		_ = link.Close()
		if cause := context.Cause(ctx); cause != nil {
			return nil, fmt.Errorf("%w: %s", cause, link.progress())
		}
		return nil, err
	}
	return conn, nil
}

// explain says why a handshake failed, and thereby whether to try again.
func explain(err error, link *link, l *login) error {
	err = cmp.Or(errors.Unwrap(err), err)
	if errors.Is(err, ErrHostKey) || errors.Is(err, ErrLogin) {
		return err
	}
	if mismatch, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); ok {
		return explainMismatch(mismatch)
	}
	// x/crypto has no type for either of these.
	text := strings.ToLower(err.Error())
	if strings.Contains(text, "too many authentication") && l.last.id != "" {
		l.refuseLast()
		if _, more := l.pending(); !more {
			return l.failure()
		}
		return errMoreOffers
	}
	_, broken := errors.AsType[*net.OpError](err)
	if !broken && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) && !errors.Is(err, syscall.EPIPE) {
		return errors.New(oneLine(err.Error()))
	}
	return link.hangUp()
}

// await runs work that cannot be cancelled, but stops waiting for it when ctx ends.
func await[T any](ctx context.Context, work func() (T, error)) (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = work()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}

// oneLine makes a host's words fit for an error message.
func oneLine(text string) string {
	return fmt.Sprintf("%.500s", printable.Line(strings.Join(strings.Fields(text), " ")))
}
