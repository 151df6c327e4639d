// Package shell runs programs on this machine.
package shell

import (
	"context"
	"io"
	"time"

	"github.com/xssh/xssh/internal/arg"
)

// Command is a program to run. No shell is involved unless Argv names one.
type Command struct {
	Argv        []string
	Dir         string
	Env         []string // KEY=value, laid over the inherited environment
	CleanEnv    bool     // inherit nothing
	Stdin       io.Reader
	User        string // run as this user, with its groups, HOME, USER and LOGNAME
	Group       string
	Umask       arg.Mode
	Timeout     time.Duration // ends the whole process group
	MergeStderr bool
}

// Result is what a program left behind.
type Result struct {
	Pid, Code      int
	Stdout, Stderr string
}

// Run runs a command. An exit status other than 0 is not an error; failing to start, and a timeout, are.
func (c Command) Run(ctx context.Context) (Result, error) { panic("unwritten") }

// Output runs a tool in the C locale and returns its stdout. A non-zero exit is an error that quotes what it printed.
func (c Command) Output(ctx context.Context) (string, error) { panic("unwritten") }

// Output is Command.Output for a plain argv.
func Output(ctx context.Context, argv ...string) (string, error) { panic("unwritten") }

// Which returns the path of a program in PATH or the sbin folders, or "".
func Which(name string) string { panic("unwritten") }

// Quote returns text as one word of a POSIX shell.
func Quote(text string) string { panic("unwritten") }

// Split splits text into words as a POSIX shell would, expanding nothing.
func Split(text string) ([]string, error) { panic("unwritten") }
