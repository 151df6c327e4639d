// Package clock reads lengths of time as settings give them, and waits.
package clock

import (
	"context"
	"time"
)

// Seconds returns the length of a number of seconds. It is at most a century, so that a huge number cannot wrap around to none.
func Seconds(seconds float64) time.Duration {
	const century = 100 * 365 * 24 * 60 * 60
	return time.Duration(max(-century, min(seconds, century)) * float64(time.Second))
}

// Sleep waits for a length of time. If the context ends first, it returns the cause.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(length):
		return nil
	}
}
