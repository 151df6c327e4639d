// Package diag describes faults in the user's input: where they are, and what
// the user may have meant.
package diag

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// Pos is a place in a file. Line starts at 1, and is 0 if unknown.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is a fault at a place.
type Error struct {
	Pos Pos
	Err error
}

// Errorf returns an [*Error] at pos. The format may wrap an error with %w.
func Errorf(pos Pos, format string, args ...any) error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Pos.File == "" {
		return e.Err.Error()
	}
	return e.Pos.String() + ": " + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Repeats reports whether an error reads the same as one of some others.
func Repeats(others []error, err error) bool {
	return slices.ContainsFunc(others, func(other error) bool { return other.Error() == err.Error() })
}

// Split returns the separate faults in an error made by [errors.Join].
func Split(err error) []error {
	if err == nil {
		return nil
	}
	// A message with two %w also unwraps to a list, but is one fault, with words of its own.
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || reflect.TypeOf(err) != reflect.TypeOf(errors.Join(errors.ErrUnsupported)) {
		return []error{err}
	}
	var errs []error
	for _, inner := range joined.Unwrap() {
		errs = append(errs, Split(inner)...)
	}
	return errs
}
