package wire

import "time"

// Renew has a runner forget its job and greet again, which is far cheaper than starting another.
type Renew struct{}

func (*Renew) code(*coder) {}

// Boot tells one start of a host from the next. A part that the host does not know is zero.
type Boot struct {
	ID  string
	Age time.Duration
}

// ForgetSpent lets the other end send as much again as it could at the start.
func (p *Peer) ForgetSpent() { p.decoder.spent.Store(0) }
