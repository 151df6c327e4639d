package controller

import (
	"context"
	"slices"
	"sync"
	"syscall"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

// MostIdleConns is the [Options.IdleConns] that keeps as many connections as this process has files for, beside those in use.
func MostIdleConns() int {
	const usualLimit, filesPerConn = 1024, 4
	limit := syscall.Rlimit{Cur: usualLimit}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // the usual limit will do
	return int(min(limit.Cur, 1<<20)) / 2 / filesPerConn
}

// connPool keeps SSH connections between jobs, each with its runner, and lets jobs that run at once share a host's.
// Past its limit it closes the one that has been idle longest. With a limit of 0 it keeps and shares nothing.
type connPool struct {
	limit int

	mu     sync.Mutex
	logins map[string]*login // by loginKey
	kept   map[*sshrun.Conn]*keptConn
	idle   []*keptConn // the oldest first
}

// login is one way in to one host.
type login struct {
	dialing chan struct{} // holds a value while a job looks for the connection, or makes it
	current *keptConn
}

type keptConn struct {
	conn   *sshrun.Conn
	login  *login
	users  int
	runner *thin.Session // one that no job is using, or nil
}

// loginKey is the same for a host after the roster has been read again, unless the way in has changed.
func loginKey(host *roster.Host) string {
	fields, _ := host.Describe() // its groups do not matter here
	for _, name := range []string{"groups", "sources", "grains", "minion_opts", "mine_functions"} {
		fields.Delete(name)
	}
	return data.Repr(data.NewList(host.ID, fields))
}

// get returns the host's connection, and whether an earlier call has made it. It must be given back by put or drop.
func (p *connPool) get(ctx context.Context, host *roster.Host, dial func(context.Context, *roster.Host) (*sshrun.Conn, error)) (_ *sshrun.Conn, reused bool, _ error) {
	if p.limit == 0 {
		conn, err := dial(ctx, host)
		return conn, false, err
	}
	l := p.loginOf(loginKey(host))
	select {
	case l.dialing <- struct{}{}:
		defer func() { <-l.dialing }()
	case <-ctx.Done():
		return nil, false, ctx.Err()
	}
	if conn := p.share(l); conn != nil {
		if conn.Err() == nil {
			return conn, true, nil
		}
		p.drop(conn)
	}
	conn, err := dial(ctx, host)
	if err != nil {
		return nil, false, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	l.current = &keptConn{conn: conn, login: l, users: 1}
	p.kept[conn] = l.current
	return conn, false, nil
}

func (p *connPool) loginOf(key string) *login {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.logins == nil {
		p.logins, p.kept = map[string]*login{}, map[*sshrun.Conn]*keptConn{}
	}
	if p.logins[key] == nil {
		p.logins[key] = &login{dialing: make(chan struct{}, 1)}
	}
	return p.logins[key]
}

func (p *connPool) share(l *login) *sshrun.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	k := l.current
	if k == nil {
		return nil
	}
	if k.users++; k.users == 1 {
		p.idle = slices.DeleteFunc(p.idle, func(other *keptConn) bool { return other == k })
	}
	return k.conn
}

// takeRunner returns the runner that an earlier job has left on a connection, or nil.
func (p *connPool) takeRunner(conn *sshrun.Conn) (runner *thin.Session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if k := p.kept[conn]; k != nil {
		runner, k.runner = k.runner, nil
	}
	return runner
}

// leaveRunner keeps a runner for the next job, or else ends it.
func (p *connPool) leaveRunner(conn *sshrun.Conn, runner *thin.Session) {
	p.mu.Lock()
	if k := p.kept[conn]; k != nil {
		runner, k.runner = k.runner, runner
	}
	p.mu.Unlock()
	if runner != nil {
		_ = runner.Close() // it cannot fail
	}
}

// put gives back a connection that works.
func (p *connPool) put(conn *sshrun.Conn) { p.giveBack(conn, true) }

// drop gives back a connection that no further job is to get. It is closed once no job is using it.
func (p *connPool) drop(conn *sshrun.Conn) { p.giveBack(conn, false) }

func (p *connPool) giveBack(conn *sshrun.Conn, works bool) {
	p.mu.Lock()
	k := p.kept[conn]
	if k == nil {
		p.mu.Unlock()
		_ = conn.Close() // its results are in
		return
	}
	if !works && k.login.current == k {
		k.login.current = nil
	}
	var closing []*keptConn
	switch k.users--; {
	case k.users > 0:
	case k.login.current == k:
		p.idle = append(p.idle, k)
	default:
		closing = append(closing, k)
	}
	p.unlockAndClose(closing, p.limit)
}

func (p *connPool) close() {
	p.mu.Lock()
	p.unlockAndClose(nil, 0)
}

// unlockAndClose closes some connections, and with them all but so many of the idle ones.
func (p *connPool) unlockAndClose(closing []*keptConn, mostIdle int) {
	excess := max(0, len(p.idle)-mostIdle)
	closing = append(closing, p.idle[:excess]...)
	p.idle = slices.Delete(p.idle, 0, excess)
	for _, k := range closing {
		if delete(p.kept, k.conn); k.login.current == k {
			k.login.current = nil
		}
	}
	p.mu.Unlock()
	for _, k := range closing {
		if k.runner != nil {
			_ = k.runner.Close() // it cannot fail
		}
		_ = k.conn.Close() // its results are in
	}
}
