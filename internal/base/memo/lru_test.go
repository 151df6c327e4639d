package memo

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLeastRecentlyUsedIsDropped(t *testing.T) {
	cache := Cache[string, string]{Limit: 2 * (overhead + 10)}
	var computed []string
	for _, key := range []string{"a", "b", "a", "c", "a", "b", "huge", "huge", "a"} {
		size := 10
		if key == "huge" {
			size = cache.Limit
		}
		got := cache.Get(key, size, func() string {
			computed = append(computed, key)
			return key + "!"
		})
		if got != key+"!" {
			t.Errorf("Get(%q) = %q", key, got)
		}
	}
	if diff := cmp.Diff([]string{"a", "b", "c", "b", "huge", "huge"}, computed); diff != "" {
		t.Errorf("computed (-want +got):\n%s", diff)
	}
}

func TestComputedOnceForAllGoroutines(t *testing.T) {
	cache := Cache[int, int64]{Limit: 1 << 10}
	var count atomic.Int64
	var group sync.WaitGroup
	for range 50 {
		group.Go(func() { cache.Get(1, 1, func() int64 { return count.Add(1) }) })
	}
	if group.Wait(); count.Load() != 1 {
		t.Errorf("computed %d times", count.Load())
	}
}
