package cli

import (
	"errors"
	"io"
	"syscall"
)

// pipe is a stdout whose reader may go away, as head does. What is written from then on is dropped, and is no error.
type pipe struct {
	w      io.Writer
	closed func() // may be nil
}

func (p *pipe) Write(text []byte) (int, error) {
	n, err := p.w.Write(text)
	if !errors.Is(err, syscall.EPIPE) {
		return n, err
	}
	if p.closed != nil {
		p.closed()
	}
	return len(text), nil
}

// endWithReader stops the run once nobody reads stdout. It is for live output, which may have no end of its own.
func (in invocation) endWithReader() {
	if p, ok := in.stdout.(*pipe); ok {
		p.closed = in.interrupt
	}
}
