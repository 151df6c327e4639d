package module

import (
	"context"
	"io"
)

// Console is how the command line follows the command of a [RunsCommand] function.
type Console struct {
	Stdout, Stderr io.Writer // get what it prints, as it does; both or neither are nil
	Status         int       // its exit status, or minus the number of a signal, if that has failed the function
}

type consoleKey struct{}

// WithConsole returns the context for one call. With nil, commands that are run along the way are not followed.
func WithConsole(ctx context.Context, console *Console) context.Context {
	return context.WithValue(ctx, consoleKey{}, console)
}

// ConsoleOf returns a call's console, or else one that nobody looks at.
func ConsoleOf(ctx context.Context) *Console {
	if console, _ := ctx.Value(consoleKey{}).(*Console); console != nil {
		return console
	}
	return new(Console)
}
