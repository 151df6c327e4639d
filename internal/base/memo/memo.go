// Package memo shares computed values between goroutines: a [Table] keeps all, a [Cache] those most recently used.
package memo

import (
	"context"
	"errors"
	"sync"
)

var errPanicked = errors.New("a bug in xssh: work that this depends on was cut short by a panic")

// Table holds computed values. The zero value is ready to use.
type Table struct{ cells sync.Map }

type cell[T any] struct {
	once  sync.Once
	value T
	err   error
}

// Get returns what compute gave, error included, on the first call with that key.
// As with context values, a key should be of the caller's own type.
func Get[T any](t *Table, key any, compute func() (T, error)) (T, error) {
	stored, ok := t.cells.Load(key)
	if !ok {
		stored, _ = t.cells.LoadOrStore(key, new(cell[T]))
	}
	c := stored.(*cell[T])
	c.once.Do(func() {
		c.err = errPanicked // or those who come after a recovered panic would take the zero value for the answer
		c.value, c.err = compute()
	})
	return c.value, c.err
}

// GetWithin is [Get] for work that stops when ctx ends. Such an end is its caller's alone,
// as when one host times out: the next caller, or one that was waiting, does the work again.
func GetWithin[T any](ctx context.Context, t *Table, key any, compute func() (T, error)) (T, error) {
	for {
		computed := false
		value, err := Get(t, key, func() (T, error) {
			computed = true
			value, err := compute()
			if err != nil && ctx.Err() != nil {
				t.Forget(key)
				err = &interrupted{err}
			}
			return value, err
		})
		cut, wasCut := err.(*interrupted) //nolint:errorlint // only this function wraps it
		if !wasCut {
			return value, err
		}
		if computed {
			return value, cut.error
		}
	}
}

type interrupted struct{ error }

// Forget makes the next Get of a key compute it again.
func (t *Table) Forget(key any) { t.cells.Delete(key) }

// First reports whether this is the first call with a key, as for a warning that is given once.
// The key must not be one that is used with [Get].
func (t *Table) First(key any) bool {
	_, seen := t.cells.LoadOrStore(key, nil)
	return !seen
}
