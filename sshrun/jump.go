package sshrun

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/ssh/sshconfig"
)

const mostJumps = 8

func (o *options) jumps() []Host {
	option, ok := o.Lookup("proxyjump")
	if !ok || strings.EqualFold(option.Args[0], "none") {
		return nil
	}
	list, err := o.tokens.Expand(option.Args[0])
	if err != nil {
		o.fail(option, "%w", err)
		return nil
	}
	var hops []Host
	for text := range strings.SplitSeq(list, ",") {
		hop, valid := Host{Address: strings.TrimPrefix(text, "ssh://")}, true
		if at := strings.LastIndexByte(hop.Address, '@'); at >= 0 {
			hop.User, hop.Address = hop.Address[:at], hop.Address[at+1:]
		}
		if address, port, err := net.SplitHostPort(hop.Address); err == nil {
			hop.Address = address
			hop.Port, valid = parsePort(port)
		}
		if !valid || hop.Address == "" {
			o.fail(option, "must list hosts as [user@]host[:port], not %q", text)
		}
		hops = append(hops, hop)
	}
	return hops
}

// lender is the host at the end of a chain of jumps. A bastion has its own
// settings, as with ssh, but may also use that host's keys and known_hosts,
// since a roster has no other place for them. The password is never lent.
type lender struct {
	policy HostKeyPolicy
	route  *route
}

// lend returns a text that is the same for equal loans.
func (l lender) lend(r *route) string {
	for _, path := range l.route.trust.files {
		if !slices.Contains(r.trust.files, path) {
			r.trust.files = append(r.trust.files, path)
		}
	}
	if lent := l.route.identity; lent.keysAreNamed && !r.identity.onlyKeyFiles {
		r.identity.passphrase = lent.passphrase
		r.identity.keyFiles = slices.Concat(r.identity.keyFiles, lent.keyFiles)
	}
	return fmt.Sprint(r.trust.files, r.identity.keyFiles, r.identity.passphrase)
}

// bastion is a connection that all the hosts behind it share.
type bastion struct {
	loan  string
	ready chan struct{}
	conn  *Conn
	err   error
}

// spent reports whether a new connection is called for. A refusal stands for
// the whole run, so that a fleet does not hammer its bastion with a bad key.
func (b *bastion) spent() bool {
	select {
	case <-b.ready:
	default:
		return false
	}
	if b.err != nil {
		return !b.refused()
	}
	return b.conn.Err() != nil
}

func (b *bastion) refused() bool { return errors.Is(b.err, ErrLogin) || errors.Is(b.err, ErrHostKey) }

func (d *Dialer) jump(ctx context.Context, r *route, lent lender, depth int) (net.Conn, error) {
	via, err := d.bastionRoute(ctx, r.jumps, lent)
	if err != nil {
		return nil, err
	}
	if depth >= mostJumps {
		return nil, fmt.Errorf("ProxyJump leads through more than %d hosts: does %s jump through itself?", mostJumps, via.name)
	}
	// With the depth in the key, a host that jumps through itself does not wait for itself.
	key := fmt.Sprint(depth, via.user, via.endpoint(), via.jumps, via.proxyCommand, via.trust, via.identity)
	loan := lent.lend(via)
	var b *bastion
	// If the shared connection failed with what another host lent, this one's may do better.
	for _, key := range []string{key, key + loan} {
		b = d.bastion(ctx, key, loan, func(ctx context.Context) (*Conn, error) { return d.connect(ctx, via, lent, depth+1) })
		select {
		case <-b.ready:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if !b.refused() || b.loan == loan {
			break
		}
	}
	if b.err != nil {
		// Not wrapped: this is no refusal by the host itself, and has had its retries.
		return nil, errors.New("at the jump host: " + b.err.Error())
	}
	conn, err := b.conn.client.DialContext(ctx, "tcp", r.endpoint())
	if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
		return nil, fmt.Errorf("the jump host %s cannot reach it: %v: %s", via.endpoint(), refusal.Reason, oneLine(refusal.Message))
	}
	if err != nil {
		return nil, &hangUpError{error: fmt.Errorf("the connection to the jump host %s was lost", via.endpoint())}
	}
	return conn, nil
}

// bastionRoute returns the route to the last of the hops, through those before it.
func (d *Dialer) bastionRoute(ctx context.Context, hops []Host, lent lender) (*route, error) {
	last := hops[len(hops)-1]
	last.HostKeys, last.Timeout, last.Options = lent.policy, lent.route.timeout, []string{"ClearAllForwardings=yes", "ForwardAgent=no"}
	r, err := d.route(ctx, last, sshconfig.LocalUser())
	if err != nil {
		return nil, fmt.Errorf("for the jump host %s: %w", last.Address, err)
	}
	if len(hops) > 1 {
		r.jumps, r.proxyCommand = hops[:len(hops)-1], ""
	}
	return r, nil
}

func (d *Dialer) bastion(ctx context.Context, key, loan string, connect func(context.Context) (*Conn, error)) *bastion {
	d.mu.Lock()
	defer d.mu.Unlock()
	if b := d.bastions[key]; b != nil && !b.spent() {
		return b
	}
	if d.bastions == nil {
		d.bastions = map[string]*bastion{}
	}
	b := &bastion{loan: loan, ready: make(chan struct{})}
	d.bastions[key] = b
	// Other hosts wait for this connection too, so the first one's context must not end it.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	d.shared = append(d.shared, canceller(cancel))
	go func() {
		defer close(b.ready)
		defer cancel()
		if b.conn, b.err = connect(ctx); b.err == nil {
			d.closeLater(b.conn)
		}
	}()
	return b
}

type canceller context.CancelFunc

func (c canceller) Close() error {
	c()
	return nil
}
