package secret

import (
	"context"
	"sync/atomic"
)

type watchKey struct{}

// Watch returns a context for some work, and a way to ask whether a template has read a secret in it.
func Watch(ctx context.Context) (context.Context, func() bool) {
	read := new(atomic.Bool)
	return context.WithValue(ctx, watchKey{}, read), read.Load
}

// NoteRead tells the innermost [Watch] that a template has read a secret.
func NoteRead(ctx context.Context) {
	if read, ok := ctx.Value(watchKey{}).(*atomic.Bool); ok {
		read.Store(true)
	}
}
