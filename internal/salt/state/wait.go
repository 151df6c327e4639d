package state

import (
	"context"
	"errors"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
)

// Pause waits for so many seconds. It gives up, with an error, once the run is told to stop.
func Pause(ctx context.Context, seconds float64) error {
	select {
	case <-time.After(clock.Seconds(seconds)):
		return nil
	case <-Stopping(ctx):
		return errors.New("the run was stopped")
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Poll calls try until it reports done or fails, with a pause between calls. It calls it at least once,
// and for the last time when the limit is reached. Both times are in seconds.
func Poll(ctx context.Context, limit, pause float64, try func() (done bool, err error)) (done bool, err error) {
	for start := time.Now(); ; {
		done, err := try()
		left := limit - time.Since(start).Seconds()
		if done || err != nil || left <= 0 {
			return done, err
		}
		if err := Pause(ctx, min(pause, left)); err != nil {
			return false, err
		}
	}
}

// Check returns the plan of a state that only tests something, and so reports no change. A dry run leaves it
// pending, since what it tests may depend on earlier states. The test returns the comment for a success.
func Check(dry bool, summary string, test func(context.Context) (comment string, err error)) *Plan {
	if dry {
		return &Plan{Outcome: Pending, Comment: "Would " + summary}
	}
	p := new(Plan)
	p.Add(summary, func(ctx context.Context) (err error) {
		p.Comment, err = test(ctx)
		return err
	}).Always()
	return p
}
