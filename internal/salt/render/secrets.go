package render

import (
	"context"

	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/secret"
)

// observer follows secrets through a template: it notes that one was read, and takes what is made of one as secret too.
func observer(ctx context.Context, secrets *secret.Set) func(from, value jinja.Value) {
	if secrets.Empty() {
		return nil
	}
	return func(from, value jinja.Value) {
		if secrets.Holds(from) {
			secret.NoteRead(ctx)
			secrets.Derive(from, value)
		} else if secrets.Holds(value) {
			secret.NoteRead(ctx)
		}
	}
}

type noExcerptsKey struct{}

// WithoutExcerpts returns a context in which an error does not show the lines around a fault.
func WithoutExcerpts(ctx context.Context) context.Context {
	return context.WithValue(ctx, noExcerptsKey{}, true)
}
