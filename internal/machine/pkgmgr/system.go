package pkgmgr

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/machine/shell"
)

// system is how a manager reaches the host.
type system struct {
	arch  string
	start func(shell.Command, context.Context) (string, error)
	read  func(path string) (string, error) // a file's text, or a folder's names, one a line
	pause time.Duration                     // between tries for a lock
}

const lockTries = 900

// lockedMessages is what apt, zypper, and apk or pacman print while another process holds their lock. dnf waits by itself.
var lockedMessages = []string{"could not get lock", "system management is locked", "unable to lock database"}

// call is one run of a tool.
type call struct {
	argv     []string
	env      []string
	tolerate []int // exit statuses that are not failures
}

func command(argv ...string) *call { return &call{argv: argv} }

func (c *call) add(words ...string) *call {
	c.argv = append(c.argv, words...)
	return c
}

func (c *call) addIf(condition bool, words ...string) *call {
	if condition {
		c.add(words...)
	}
	return c
}

func (c *call) allow(statuses ...int) *call {
	c.tolerate = append(c.tolerate, statuses...)
	return c
}

func (c *call) with(o Options) *call {
	c.env = append(c.env, o.Env...)
	return c
}

// output runs a tool, trying again for as long as its lock is held.
func (s system) output(ctx context.Context, c *call) (string, error) {
	for try := 1; ; try++ {
		out, err := s.start(shell.Command{Argv: c.argv, Env: c.env}, ctx)
		if exit := shell.Exited(err, c.tolerate...); exit != nil {
			return exit.Stdout, nil //nolint:nilerr // the caller allows this status
		}
		if exit, failed := errors.AsType[*shell.ExitError](err); !failed || try == lockTries || !locked(exit.Stderr) {
			return out, err
		}
		select {
		case <-ctx.Done():
			return "", errors.Join(ctx.Err(), err)
		case <-time.After(s.pause):
		}
	}
}

func locked(stderr string) bool {
	stderr = strings.ToLower(stderr)
	// apk and pacman use the same words when they lack the right to lock.
	denied := strings.Contains(stderr, "permission denied") || strings.Contains(stderr, "read-only")
	return !denied && slices.ContainsFunc(lockedMessages, func(message string) bool { return strings.Contains(stderr, message) })
}

func (s system) run(ctx context.Context, c *call) error {
	_, err := s.output(ctx, c)
	return err
}

func readPath(path string) (string, error) {
	content, err := os.ReadFile(path)
	if !errors.Is(err, syscall.EISDIR) {
		return string(content), err
	}
	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		content = append(content, entry.Name()+"\n"...)
	}
	return string(content), err
}
