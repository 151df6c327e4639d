package cli

import (
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"

	"github.com/xssh/xssh/internal/cli/progress"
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

// shownMeter is the progress meter that is on stderr now, if any.
type shownMeter = atomic.Pointer[progress.Meter]

// notice prints a line about a signal, clear of the meter and over the ^C that a terminal has echoed.
func (in invocation) notice(text string) {
	in.meter.Load().Suspend(func() {
		if isTerminal(in.stderr) {
			fmt.Fprint(in.stderr, "\r")
		}
		fmt.Fprintln(in.stderr, "xssh:", text)
	})
}
