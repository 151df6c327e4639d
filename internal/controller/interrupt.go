package controller

import (
	"context"
)

// untilAbort returns a context that outlasts the first Ctrl-C, and ends at the second.
func untilAbort(ctx context.Context, abort <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		select {
		case <-abort:
			cancel()
		case <-ctx.Done():
		}
	}()
	return ctx, cancel
}
