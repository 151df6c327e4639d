package module

import (
	"context"
	"sync/atomic"
)

type failureKey struct{}

// TrackFailure returns a context for one call, and a way to ask afterwards
// whether the function called [MarkFailed].
func TrackFailure(ctx context.Context) (context.Context, func() bool) {
	failed := new(atomic.Bool)
	return context.WithValue(ctx, failureKey{}, failed), failed.Load
}

// MarkFailed lets a function return a value and still count as failed, as
// cmd.run does when the command exits non-zero.
func MarkFailed(ctx context.Context) {
	if failed, ok := ctx.Value(failureKey{}).(*atomic.Bool); ok {
		failed.Store(true)
	}
}

type reasonKey struct{}

// AnswerFalse is for a function that Salt answers with False where it could not do its work. A template goes on
// with that answer; the command line and module.run fail. The reason is logged, unless the caller has asked for it.
func (e *Env) AnswerFalse(ctx context.Context, reason error) bool {
	MarkFailed(ctx)
	if kept, asked := ctx.Value(reasonKey{}).(*error); asked {
		*kept = reason
	} else {
		e.Log.Warn(reason.Error())
	}
	return false
}

// WithReason returns a context for one call, in which [Env.AnswerFalse] stores its reason.
func WithReason(ctx context.Context, reason *error) context.Context {
	return context.WithValue(ctx, reasonKey{}, reason)
}
