package thin

import (
	"context"
	"sync"
	"time"
)

// This many uploads to near hosts fill the controller's link. When they take turns, the first hosts
// work while the others receive; otherwise all would finish together, and then all wait for their disks.
var plainUploads = make(chan struct{}, 32)

// longestTurn keeps hosts that are slow, or have stopped reading, from holding up the others.
const longestTurn = 2 * time.Second

// takeTurn waits for room in turns, and returns what ends the turn before its limit does.
func takeTurn(ctx context.Context, turns chan struct{}, limit time.Duration) (end func()) {
	select {
	case turns <- struct{}{}:
	case <-ctx.Done():
		return func() {}
	}
	end = sync.OnceFunc(func() { <-turns })
	time.AfterFunc(limit, end)
	return end
}
