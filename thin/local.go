package thin

import (
	"context"
	"io"

	"github.com/xssh/xssh/internal/runner"
)

// Local starts the runner in this process, behind the same protocol.
// Of the options, only GrainsFile, LockDir and Log apply.
func Local(ctx context.Context, options Options) (*Session, error) {
	runnerIn, toRunner := io.Pipe()
	fromRunner, runnerOut := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer runnerIn.Close()
		// An interrupt reaches the runner as it does a remote one: through the session.
		err := runner.Serve(context.WithoutCancel(ctx), runnerIn, runnerOut, runner.Options{GrainsFile: options.GrainsFile, LockDir: options.LockDir})
		runnerOut.CloseWithError(err)
	}()
	return newSession(ctx, link{
		in: fromRunner, out: toRunner, local: true,
		hangUp: func() {
			toRunner.CloseWithError(nil)
			fromRunner.CloseWithError(nil)
		},
		ended: ended,
	}, options.withDefaults())
}
