package hostfs

import (
	"context"
	"slices"
	"sync"
)

// pathLocks is a run's locks, and those of them that one piece of work holds.
type pathLocks struct {
	byPath *sync.Map // to *sync.Mutex
	held   []string
}

type locksKey struct{}

// WithLocking returns a context in which edits of one path take turns. Only a run with parallel states needs that.
func WithLocking(ctx context.Context) context.Context {
	return context.WithValue(ctx, locksKey{}, pathLocks{byPath: new(sync.Map)})
}

// Locking reports whether [Lock] does anything in this context.
func Locking(ctx context.Context) bool { return ctx.Value(locksKey{}) != nil }

// Lock waits until no other work edits the paths, by any symbolic link. Work in the returned context may lock them again.
func Lock(ctx context.Context, paths ...string) (_ context.Context, unlock func()) {
	locks, ok := ctx.Value(locksKey{}).(pathLocks)
	if !ok {
		return ctx, func() {}
	}
	var wanted []string
	for _, path := range paths {
		if path = realPath(Expand(path)); !slices.Contains(locks.held, path) {
			wanted = append(wanted, path)
		}
	}
	slices.Sort(wanted) // one order for all, so that no two wait for each other
	var taken []*sync.Mutex
	for _, path := range slices.Compact(wanted) {
		stored, _ := locks.byPath.LoadOrStore(path, new(sync.Mutex))
		taken = append(taken, stored.(*sync.Mutex))
		taken[len(taken)-1].Lock()
	}
	locks.held = slices.Concat(locks.held, wanted)
	return context.WithValue(ctx, locksKey{}, locks), func() {
		for _, lock := range taken {
			lock.Unlock()
		}
	}
}
