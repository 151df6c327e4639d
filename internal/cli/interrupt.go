package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/xssh/xssh/internal/cli/progress"
)

// watchSignals ends ctx at the first Ctrl-C, and returns a channel that is closed at the second.
// A third ends the process. SIGTERM and SIGHUP count as Ctrl-C.
func (in invocation) watchSignals(ctx context.Context) (abort <-chan struct{}, stop func()) {
	aborted, signals := make(chan struct{}), make(chan os.Signal, 3)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// With this, a reader that goes away (| head) is a failed write, and does not cut the hosts' runs short.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		for received := range signals {
			switch {
			case ctx.Err() == nil:
				in.notice("interrupted; the states under way may finish, and no others start (Ctrl-C again to end them)")
				in.interrupt()
			case received == syscall.SIGHUP: // a terminal that closes sends several
			case !isClosed(aborted):
				in.notice("ending the states under way (Ctrl-C again to leave at once)")
				close(aborted)
			default:
				in.meter.Load().Close()
				os.Exit(exitInterrupted)
			}
		}
	}()
	return aborted, func() {
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		close(signals)
	}
}

func isClosed(channel <-chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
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
