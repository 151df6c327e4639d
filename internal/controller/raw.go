package controller

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/sshrun"
	"github.com/xssh/xssh/thin"
)

const largestRawOutput = 64 << 20

// runRaw runs the job's line in the login shell, with no runner.
func runRaw(ctx context.Context, h *hostRun) (data.Value, error) {
	options, err := h.host.Runner()
	if err != nil {
		return nil, err
	}
	options.Sudo = options.Sudo && h.job.Sudo
	conn, err := h.dial(ctx, h.host)
	if err != nil {
		return nil, err
	}
	defer h.idle.put(conn)
	defer h.timed(h.host, "run the command")()
	h.site.Log.Debug("running: "+h.job.Command, "host", h.host.ID)
	process, kill, err := thin.StartCommand(ctx, conn, options, thin.Command{
		Line: h.job.Command, TakesInput: h.job.Stdin != nil, Killable: h.job.Rollout.Timeout > 0,
	})
	if err != nil {
		return nil, err
	}

	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	hungUp := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(hungUp)
		if timedOut(ctx) && kill(ctx) != nil {
			h.site.Log.Warn("the command could not be ended, and may still be running", "host", h.host.ID)
		}
		_ = conn.Close() // it cannot fail
	})
	defer h.feed(process.Stdin, fail)()
	stdout, stderr := h.readOutput(process, fail)
	code, err := process.Wait()
	result := data.NewMap("retcode", code, "stderr", stderr, "stdout", stdout)
	if h.job.Stream != nil {
		result = h.site.Secrets.HideIn(result).(*data.Map)
	}
	switch {
	case !stop():
		if <-hungUp; timedOut(ctx) {
			result.Set("retcode", nil)
			return result, context.Cause(ctx)
		}
		return nil, fmt.Errorf("the outcome of the command is unknown: %w", causeOf(ctx))
	case err != nil:
		return nil, fmt.Errorf("the outcome of the command is unknown: %w", err)
	}
	return result, exitError(code)
}

// exitError takes an exit status, or minus the number of a signal.
func exitError(status int) error {
	switch {
	case status < 0:
		return fmt.Errorf("ended by signal %d", -status)
	case status > 0:
		return fmt.Errorf("exit status %d", status)
	}
	return nil
}

// readOutput reads both streams to their end.
func (h *hostRun) readOutput(process *sshrun.Process, fail func(error)) (stdout, stderr string) {
	console, flush := h.newConsole()
	defer flush()
	read := func(stream io.Reader, live io.Writer) string {
		// Reading ends with an error only if the connection does, which the exit status then tells.
		if live != nil {
			return readStreamed(io.TeeReader(stream, live))
		}
		text, _ := io.ReadAll(io.LimitReader(stream, largestRawOutput+1))
		if len(text) > largestRawOutput {
			fail(fmt.Errorf("it printed more than %d MiB; --stream has no limit", largestRawOutput>>20))
		}
		return string(text)
	}
	var other sync.WaitGroup
	other.Go(func() { stderr = read(process.Stderr, console.Stderr) })
	stdout = read(process.Stdout, console.Stdout)
	other.Wait()
	return stdout, stderr
}

// readStreamed keeps, for the result, the first lines of a stream that may have no end.
func readStreamed(stream io.Reader) string {
	const kept = 16 << 20
	head, _ := io.ReadAll(io.LimitReader(stream, kept))
	more, _ := io.Copy(io.Discard, stream)
	if more == 0 {
		return string(head)
	}
	whole := head[:bytes.LastIndexByte(head, '\n')+1]
	return fmt.Sprintf("%s[%d bytes left out]\n", whole, more+int64(len(head)-len(whole)))
}
