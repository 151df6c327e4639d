package module

import "context"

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
