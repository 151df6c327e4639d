package controller

import (
	"slices"
	"sync"
	"syscall"

	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/sshrun"
)

// MostIdleConns is the [Options.IdleConns] that keeps as many connections as this process has files for, beside those in use.
func MostIdleConns() int {
	const usualLimit, filesPerConn = 1024, 4
	limit := syscall.Rlimit{Cur: usualLimit}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) // the usual limit will do
	return int(min(limit.Cur, 1<<20)) / 2 / filesPerConn
}

// connPool keeps SSH connections between jobs. Past its limit it closes the one that has been idle longest.
type connPool struct {
	limit int

	mu   sync.Mutex
	idle []idleConn // the oldest first
}

type idleConn struct {
	host *roster.Host
	conn *sshrun.Conn
}

// take returns the host's idle connection, or nil if it has none that is still alive.
func (p *connPool) take(host *roster.Host) *sshrun.Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	i := slices.IndexFunc(p.idle, func(c idleConn) bool { return c.host == host })
	if i < 0 {
		return nil
	}
	conn := p.idle[i].conn
	p.idle = slices.Delete(p.idle, i, i+1)
	if conn.Err() != nil {
		_ = conn.Close()
		return nil
	}
	return conn
}

func (p *connPool) put(host *roster.Host, conn *sshrun.Conn) {
	p.mu.Lock()
	p.idle = append(p.idle, idleConn{host, conn})
	p.mu.Unlock()
	p.shrinkTo(p.limit)
}

func (p *connPool) close() { p.shrinkTo(0) }

func (p *connPool) shrinkTo(size int) {
	p.mu.Lock()
	excess := max(0, len(p.idle)-size)
	closing := slices.Clone(p.idle[:excess])
	p.idle = slices.Delete(p.idle, 0, excess)
	p.mu.Unlock()
	for _, c := range closing {
		_ = c.conn.Close() // its results are in
	}
}
