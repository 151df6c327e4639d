package thin

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestAStalledUploadGivesUpItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, began := make(chan struct{}, 1), time.Now()
		takeTurn(t.Context(), turns, time.Minute)()
		endStalled := takeTurn(t.Context(), turns, time.Minute)
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if takeTurn(cancelled, turns, time.Minute)(); time.Since(began) != 0 {
			t.Errorf("waited %v for an upload that had ended, or after a cancellation", time.Since(began))
		}
		takeTurn(t.Context(), turns, time.Minute)
		if endStalled(); time.Since(began) != time.Minute || len(turns) != 1 {
			t.Errorf("after %v, %d turns are taken", time.Since(began), len(turns))
		}
	})
}
