package shell

import (
	"cmp"
	"context"
)

// Watcher hears of each command before it starts. What it returns is called with the exit status, or with why there is none.
type Watcher func(Command) (ended func(status int, err error))

type watcherKey struct{}

// WithWatcher returns a context whose commands are shown to a watcher.
func WithWatcher(ctx context.Context, watcher Watcher) context.Context {
	return context.WithValue(ctx, watcherKey{}, watcher)
}

func (c Command) announce(ctx context.Context) (ended func(status int, err error)) {
	watcher, _ := ctx.Value(watcherKey{}).(Watcher)
	if watcher == nil || len(c.Argv) == 0 {
		return func(int, error) {}
	}
	c.User = cmp.Or(c.User, UserOf(ctx))
	return watcher(c)
}
