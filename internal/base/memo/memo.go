// Package memo shares computed values between goroutines: a [Table] keeps all, a [Cache] those most recently used.
package memo

import (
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

// Forget makes the next Get of a key compute it again.
func (t *Table) Forget(key any) { t.cells.Delete(key) }

// First reports whether this is the first call with a key, as for a warning that is given once.
// The key must not be one that is used with [Get].
func (t *Table) First(key any) bool {
	_, seen := t.cells.LoadOrStore(key, nil)
	return !seen
}
