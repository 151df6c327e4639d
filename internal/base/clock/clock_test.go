package clock

import (
	"context"
	"errors"
	"math"
	"testing"
	"time"
)

func TestAHugeNumberOfSecondsStaysLong(t *testing.T) {
	const century = 100 * 365 * 24 * time.Hour
	for seconds, want := range map[float64]time.Duration{0: 0, 1.5: 1500 * time.Millisecond, 99999999999: century, math.Inf(1): century, -1e12: -century} {
		if got := Seconds(seconds); got != want {
			t.Errorf("Seconds(%v) = %v, want %v", seconds, got, want)
		}
	}
}

func TestSleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	if err := Sleep(ctx, time.Millisecond); err != nil {
		t.Fatal(err)
	}
	cause := errors.New("stopped")
	cancel(cause)
	if err := Sleep(ctx, time.Hour); !errors.Is(err, cause) {
		t.Fatalf("got %v, want the cause", err)
	}
}
