package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that ends at the first Ctrl-C, and a channel that is closed at the second.
// A third ends the process. SIGTERM and SIGHUP count as Ctrl-C.
func (in invocation) interruptible() (_ context.Context, abort <-chan struct{}, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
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
				fmt.Fprintln(in.stderr, "\nxssh: interrupted; the states under way may finish, and no others start (Ctrl-C again to end them)")
				cancel()
			case received == syscall.SIGHUP: // a terminal that closes sends several
			case !isClosed(aborted):
				fmt.Fprintln(in.stderr, "\nxssh: ending the states under way (Ctrl-C again to leave at once)")
				close(aborted)
			default:
				os.Exit(exitInterrupted)
			}
		}
	}()
	return ctx, aborted, func() {
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		close(signals)
		cancel()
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
