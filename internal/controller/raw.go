package controller

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
)

const largestRawOutput = 64 << 20

// runRaw runs the job's line in the login shell, with no runner and no sudo.
func runRaw(ctx context.Context, h *hostRun) (data.Value, error) {
	options, err := h.host.Runner()
	if err != nil {
		return nil, err
	}
	conn, err := h.dial(ctx, h.host)
	if err != nil {
		return nil, err
	}
	defer h.idle.put(h.host, conn)
	hangUp := func() { _ = conn.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	defer h.timed(h.host, "run the command")()
	process, err := conn.Start(ctx, h.job.Command, options.Terminal)
	if err != nil {
		return nil, err
	}
	_ = process.Stdin.Close() // fails only if the command has ended already
	var output [2][]byte
	var readers errgroup.Group
	for i, stream := range []io.Reader{process.Stdout, process.Stderr} {
		readers.Go(func() (err error) {
			if output[i], err = io.ReadAll(io.LimitReader(stream, largestRawOutput+1)); len(output[i]) > largestRawOutput {
				hangUp()
				return fmt.Errorf("the command printed more than %d MiB", largestRawOutput>>20)
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	code, err := process.Wait()
	if err != nil {
		return nil, fmt.Errorf("the outcome of the command is unknown: %w", err)
	}
	if code != 0 {
		h.status = Failed
	}
	return data.NewMap("retcode", code, "stderr", string(output[1]), "stdout", string(output[0])), nil
}
