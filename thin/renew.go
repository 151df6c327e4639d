package thin

import (
	"context"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
)

// renewPatience is short, since the usual cause of silence is a host that has restarted, and the cure is to dial again.
const renewPatience = 10 * time.Second

func (s *Session) renew(ctx context.Context) error {
	hello := make(chan *wire.Hello, 1)
	s.hello.Store(&hello)
	_ = s.peer.Send(0, &wire.Renew{}) // it has no fields to fail on
	return s.awaitGreeting(ctx, hello, min(renewPatience, s.options.Timing.Patience))
}
