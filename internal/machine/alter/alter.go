// Package alter is the one place through which every change of a path passes, before it is made.
// A state run listens here, to learn what each state changes and to save what it replaces.
//
// The functions of hostfs announce their own changes. Code that changes a path in another way, as through
// a program or an [os.Root], calls [Before] itself. alter_test.go fails for code that does neither.
package alter

import (
	"context"
	"os"
	"path/filepath"
)

// Kind says how far a change reaches.
type Kind int

const (
	// Content creates, rewrites or replaces the path itself. It may create missing directories above it.
	Content Kind = iota
	// Attributes sets only the owner, mode, times, flags or extended attributes.
	Attributes
	// Tree removes or replaces the path with all that is below it.
	Tree
	// Linked leaves the file as it is, but gives it another name, by which it can then be changed.
	Linked
)

// Change is what is about to happen. It may yet fail.
type Change struct {
	Kind Kind
	// Paths are absolute. A symbolic link at the end of one is meant itself; those on the way are not resolved.
	Paths []string
	// Lasting says that the paths belong to something larger, such as an account, and must not be put back alone.
	Lasting bool
}

// Hook hears of a change. An error keeps it from being made.
type Hook func(Change) error

type (
	hookKey    struct{}
	lastingKey struct{}
)

// With returns a context whose changes go to the hook, and then to those that it had before.
func With(ctx context.Context, hook Hook) context.Context {
	outer := hookIn(ctx)
	if outer == nil {
		return context.WithValue(ctx, hookKey{}, hook)
	}
	return context.WithValue(ctx, hookKey{}, Hook(func(c Change) error {
		if err := hook(c); err != nil {
			return err
		}
		return outer(c)
	}))
}

// Unseen returns a context whose changes no hook hears of. It is for temporary files, and for xssh's own notes.
func Unseen(ctx context.Context) context.Context { return context.WithValue(ctx, hookKey{}, Hook(nil)) }

// Lasting returns a context whose changes have [Change.Lasting] set.
func Lasting(ctx context.Context) context.Context { return context.WithValue(ctx, lastingKey{}, true) }

// Heard reports whether there is a hook, for those who need work to find out what they will change.
func Heard(ctx context.Context) bool { return hookIn(ctx) != nil }

func hookIn(ctx context.Context) Hook {
	hook, _ := ctx.Value(hookKey{}).(Hook)
	return hook
}

// BeforeProgram announces that a program is about to change paths which cannot be named, in a state that otherwise names them all.
func BeforeProgram(ctx context.Context) error {
	if hook := hookIn(ctx); hook != nil {
		return hook(Change{Lasting: true})
	}
	return nil
}

// Before announces a change. After an error it must not be made. One call for many paths costs less than many calls.
func Before(ctx context.Context, kind Kind, paths ...string) error {
	hook := hookIn(ctx)
	if hook == nil || len(paths) == 0 {
		return nil
	}
	c := Change{Kind: kind, Paths: make([]string, len(paths)), Lasting: ctx.Value(lastingKey{}) != nil}
	for i, path := range paths {
		if c.Paths[i] = path; filepath.IsAbs(path) {
			continue
		}
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		c.Paths[i] = dir + "/" + path // not cleaned, since "link/.." is not the directory that it seems
	}
	return hook(c)
}
