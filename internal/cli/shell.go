package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/term"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/sshrun"
)

// openShell returns the shell's own exit status, as ssh does.
func (in invocation) openShell(ctx context.Context, c *controller.Controller, target match.Target) (status int, _ error) {
	host, err := c.OneHost(ctx, target)
	if err != nil {
		return exitUsage, err
	}
	var window *sshrun.Terminal
	if isTerminal(os.Stdin) {
		window = &sshrun.Terminal{Name: cmp.Or(os.Getenv("TERM"), "dumb")}
		window.Columns, window.Rows, _ = term.GetSize(syscall.Stdin) // 0 stands for unknown
	}
	if err := c.Shell(ctx, host, in.flags.gave("sudo") != "", window, func(shell *sshrun.Process) (err error) {
		status, err = in.attend(shell, window != nil)
		return err
	}); err != nil {
		return exitFailed, fmt.Errorf("%s: %w", host.ID, err)
	}
	return status, nil
}

// attend joins this process's streams to a shell's, until that ends.
func (in invocation) attend(shell *sshrun.Process, onTerminal bool) (int, error) {
	if onTerminal {
		before, err := term.MakeRaw(syscall.Stdin)
		if err != nil {
			return 0, err
		}
		defer func() { _ = term.Restore(syscall.Stdin, before) }() // fails only if the terminal has gone
		defer followSize(shell)()
	}
	go func(typed io.Reader) {
		_, _ = io.Copy(shell.Stdin, typed) // the shell may end first
		_ = shell.Stdin.Close()
	}(os.Stdin)
	var printing sync.WaitGroup
	var unread atomic.Bool
	relay := func(to io.Writer, from io.Reader) {
		if _, err := io.Copy(to, from); err != nil {
			_ = shell.Close() // nobody reads any more
			if errors.Is(err, syscall.EPIPE) {
				unread.Store(true)
			}
		}
	}
	printing.Go(func() { relay(in.stderr, shell.Stderr) })
	relay(in.stdout, shell.Stdout)
	printing.Wait()
	status, err := shell.Wait()
	if err != nil && unread.Load() {
		return exitInterrupted, nil
	}
	return status, err
}

func followSize(shell *sshrun.Process) (stop func()) {
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	go func() {
		for range resized {
			if columns, rows, err := term.GetSize(syscall.Stdin); err == nil {
				_ = shell.Resize(columns, rows) // fails only if the shell has ended
			}
		}
	}()
	return func() {
		signal.Stop(resized)
		close(resized)
	}
}
