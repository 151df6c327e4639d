// Package shell runs programs on this machine.
//
// A child never shares this process's standard streams, which may carry the
// protocol, nor its terminal.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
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
	Unlogged    bool // the user has asked to keep Argv out of the log
	// LiveStdout and LiveStderr, if set, also get what Run collects, as it comes.
	LiveStdout, LiveStderr io.Writer
}

// Result is what a program left behind.
type Result struct {
	Pid, Code      int // Code is minus the signal's number if one ended the program
	Stdout, Stderr string
	Truncated      bool // a stream was too long to keep, and its middle is missing
}

// ErrTimeout is matched by the error of a command that outlasted its Timeout.
var ErrTimeout = errors.New("timed out")

// How long a program has to end after SIGTERM, and how long what it left in
// the background may keep its output open.
var grace = 2 * time.Second

// Run runs a command. An exit status other than 0 is not an error; failing to start, and a timeout, are.
// After a timeout the result holds what was printed until then.
func (c Command) Run(ctx context.Context) (Result, error) {
	ended := c.announce(ctx)
	result, err := c.run(ctx)
	ended(result.Code, err)
	return result, err
}

func (c Command) run(ctx context.Context) (Result, error) {
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, c.Timeout, fmt.Errorf("%w after %v", ErrTimeout, c.Timeout))
		defer cancel()
	}
	cmd, err := c.prepare(ctx)
	if err != nil {
		return Result{}, err
	}
	stdout, stderr := &capture{live: c.LiveStdout}, &capture{live: c.LiveStderr}
	cmd.Stdout, cmd.Stderr = stdout, stderr
	if c.MergeStderr {
		cmd.Stderr = stdout
	}
	streams, err := startPiped(cmd, c.Stdin)
	if err != nil {
		return Result{}, fmt.Errorf("cannot run %s: %w", c.Argv[0], err)
	}
	err = wait(ctx, cmd)
	streams.wait(grace)
	result := Result{Pid: cmd.Process.Pid, Code: exitCode(cmd.ProcessState)}
	var cutOut, cutErr bool
	result.Stdout, cutOut = stdout.finish()
	result.Stderr, cutErr = stderr.finish()
	result.Truncated = cutOut || cutErr
	if err != nil {
		return result, fmt.Errorf("%s: %w", c.Argv[0], err)
	}
	return result, nil
}

// Start leaves a command running, with its output discarded. It outlives ctx and this process.
func (c Command) Start(ctx context.Context) (pid int, err error) {
	c.announce(ctx)
	cmd, err := c.prepare(ctx)
	if err != nil {
		return 0, err
	}
	if _, err := startPiped(cmd, c.Stdin); err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", c.Argv[0], err)
	}
	go func() { _ = cmd.Wait() }() // only to reap it
	return cmd.Process.Pid, nil
}

// Output runs a tool in the C locale and returns its stdout. A non-zero exit is an error that quotes what it printed.
func (c Command) Output(ctx context.Context) (string, error) {
	c.Env = append([]string{"LC_ALL=C", "LANGUAGE=C"}, c.Env...)
	result, err := c.Run(ctx)
	switch {
	case err != nil:
		return result.Stdout, err
	case result.Code != 0:
		return result.Stdout, &ExitError{Program: c.Argv[0], Result: result}
	case result.Truncated:
		return "", fmt.Errorf("%s printed more than %d MiB", c.Argv[0], keptHead>>20)
	}
	return result.Stdout, nil
}

// Output is Command.Output for a plain argv.
func Output(ctx context.Context, argv ...string) (string, error) {
	return Command{Argv: argv}.Output(ctx)
}

// ExitError is the error of [Command.Output] for a non-zero exit.
type ExitError struct {
	Program string
	Result
}

func (e *ExitError) Error() string {
	const longest = 4000
	printed := strings.TrimSpace(e.Stderr)
	if printed == "" {
		printed = strings.TrimSpace(e.Stdout)
	}
	if len(printed) > longest {
		printed = "..." + strings.ToValidUTF8(printed[len(printed)-longest:], "")
	}
	if printed != "" {
		printed = ": " + printed
	}
	return fmt.Sprintf("%s exited with status %d%s", e.Program, e.Code, printed)
}

// Exited returns the error of [Command.Output] as an ExitError if its status is one of these, and otherwise nil.
func Exited(err error, statuses ...int) *ExitError {
	if exit, ok := errors.AsType[*ExitError](err); ok && slices.Contains(statuses, exit.Code) {
		return exit
	}
	return nil
}

// wait waits for the program, and ends its process group if ctx ends first.
func wait(ctx context.Context, cmd *exec.Cmd) error {
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err := <-exited:
		if cmd.ProcessState == nil {
			return err
		}
		return nil
	case <-ctx.Done():
	}
	group := -cmd.Process.Pid
	// A signal fails only if the group has already gone.
	_ = syscall.Kill(group, syscall.SIGTERM)
	select {
	case <-exited:
		_ = syscall.Kill(group, syscall.SIGKILL)
	case <-time.After(grace):
		_ = syscall.Kill(group, syscall.SIGKILL)
		<-exited
	}
	return context.Cause(ctx)
}

func exitCode(state *os.ProcessState) int {
	if state == nil {
		return -1
	}
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return -int(status.Signal())
	}
	return state.ExitCode()
}
