package wire

import "time"

// Renew is a Hello from the controller. It has a runner forget its job and greet again, which is far cheaper than starting another.
type Renew = Hello

// BootKey is the entry of a Hello's grains that is no grain, but the host's [Boot].
const BootKey = "__boot__"

// Boot tells one start of a host from the next. A part that the host does not know is zero.
type Boot struct {
	ID  string
	Age time.Duration
}

// ForgetSpent lets the other end send as much again as it could at the start.
func (p *Peer) ForgetSpent() { p.decoder.spent.Store(0) }
