package controller

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/xssh/xssh/data"
)

// timeoutError is the cause of a context that the job's Timeout has ended.
type timeoutError struct{ limit time.Duration }

func (e timeoutError) Error() string { return fmt.Sprintf("timed out after %v", e.limit) }

func timedOut(ctx context.Context) bool { return errors.As(context.Cause(ctx), new(timeoutError)) }

// jobContextKey finds the job's context, which no host's timeout ends.
type jobContextKey struct{}

func (r *jobRun) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := r.job.Rollout.Timeout
	if limit == 0 {
		return ctx, func() {}
	}
	return context.WithTimeoutCause(ctx, limit, timeoutError{limit})
}

// actInTime is act under the job's Timeout, which also ends the state under way.
func (h *hostRun) actInTime(ctx context.Context) (data.Value, error) {
	if h.job.Rollout.Timeout == 0 {
		return h.act(ctx)
	}
	ctx, cancel := h.withTimeout(context.WithValue(ctx, jobContextKey{}, ctx))
	defer cancel()
	aborting, abort := h.withTimeout(context.WithoutCancel(ctx))
	defer abort()
	go func() {
		select {
		case <-h.job.Abort:
			abort()
		case <-aborting.Done():
		}
	}()
	h.abort = aborting.Done()

	value, err := h.act(ctx)
	switch late := context.Cause(ctx); {
	case !timedOut(ctx):
		return value, err
	case failureStatus(err) == Unreachable:
		return value, unreachableError{fmt.Errorf("%w, while connecting", late)}
	case errors.Is(err, late):
		return value, err
	case errors.Is(err, context.DeadlineExceeded):
		return value, late
	default:
		return value, errors.Join(late, err)
	}
}

// forOthersToo runs work whose outcome other hosts will use, such as asking the mine. When the host that
// began it times out, that host stops waiting, but the work has a full Timeout of its own.
func (r *jobRun) forOthersToo(ctx context.Context, work func(context.Context)) error {
	job, limited := ctx.Value(jobContextKey{}).(context.Context)
	if !limited {
		work(ctx)
		return nil
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		own, cancel := r.withTimeout(context.WithoutCancel(ctx))
		defer cancel()
		defer context.AfterFunc(job, cancel)()
		work(own)
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
