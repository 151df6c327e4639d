package pkgmgr

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/machine/shell"
)

// Host is what a manager is told of the machine and of the run.
type Host struct {
	Arch string // the osarch grain
	Root string // stands before the paths that a manager reads
	Log  *slog.Logger
	// Stopping returns a channel that is closed once a wait for a lock is to be given up. It may be nil.
	Stopping func(context.Context) <-chan struct{}
}

// system is how a manager reaches the host.
type system struct {
	Host
	start func(shell.Command, context.Context) (string, error)
	read  func(path string) (string, error) // a file's text, or a folder's names, one a line
	pause time.Duration                     // between tries for a lock
}

// call is one run of a tool.
type call struct {
	argv     []string
	env      []string
	timeout  time.Duration
	tolerate []int  // exit statuses that are not failures
	reasonAt string // the words at which stdout starts to give the reason for a failure
	lockFile string // the tool's lock, if that is a plain file, which outlives a crash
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

// output runs a tool, trying again for as long as its lock is held. It returns stdout even if the tool fails.
func (s system) output(ctx context.Context, c *call) (string, error) {
	for try := 1; ; try++ {
		out, err := s.start(shell.Command{Argv: c.argv, Env: c.env, Timeout: c.timeout}, ctx)
		exit, failed := errors.AsType[*shell.ExitError](err)
		switch {
		case !failed:
			return out, err
		case slices.Contains(c.tolerate, exit.Code):
			return exit.Stdout, nil
		case !locked(exit.Stderr):
			if at := strings.Index(exit.Stdout, c.reasonAt); c.reasonAt != "" && at >= 0 {
				exit.Stderr = strings.TrimSpace(exit.Stdout[at:]) + "\n" + exit.Stderr
			}
			return exit.Stdout, err
		}
		if reason := s.awaitLock(ctx, c, try); reason != nil {
			return "", errors.Join(reason, err)
		}
	}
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
