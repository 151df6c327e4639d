package thin

import (
	"context"
	"io"

	"github.com/xssh/xssh/internal/runner"
)

// startLocal starts the runner in this process, behind the same protocol.
func startLocal(ctx context.Context, host runner.Options, options sessionOptions) (*Session, error) {
	runnerIn, toRunner := io.Pipe()
	fromRunner, runnerOut := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer runnerIn.Close()
		// An interrupt reaches the runner as it does a remote one: through the session.
		err := runner.Serve(context.WithoutCancel(ctx), runnerIn, runnerOut, host)
		runnerOut.CloseWithError(err)
	}()
	return newSession(ctx, streams{
		In: fromRunner, Out: toRunner, local: true,
		HangUp: func() {
			toRunner.CloseWithError(nil)
			fromRunner.CloseWithError(nil)
		},
		ended: ended,
	}, options)
}
