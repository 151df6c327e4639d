package thin

import (
	"context"
	"errors"
	"io"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
)

// takeOutput passes on a piece. It is not kept, so it does not count against all that a host may send.
func (s *Session) takeOutput(piece *wire.Output) {
	console := s.console.Load()
	if console == nil {
		return // late, after a request was given up; this does count
	}
	w := console.Stdout
	if piece.Stderr {
		w = console.Stderr
	}
	if _, err := io.WriteString(w, piece.Bytes); err == nil && piece.Bytes != "" {
		s.peer.Allow(piece.Weight())
	}
}

// follow is ask for a request that may have output. A session has one such at a time.
func (s *Session) follow(ctx context.Context, request wire.Message, console *module.Console) (*wire.Done, error) {
	if console.Stdout == nil {
		return s.ask(ctx, request)
	}
	if !s.console.CompareAndSwap(nil, console) {
		return nil, errors.New("the output of another request is being followed")
	}
	defer s.console.Store(nil)
	return s.ask(ctx, request)
}
