package controller

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/report"
)

const largestRawOutput = 64 << 20

// runRaw runs the job's line in the login shell, with no runner and no sudo.
func (v *visit) runRaw(ctx context.Context) (data.Value, error) {
	if v.host.Fault != nil {
		return nil, v.host.Fault
	}
	conn, err := v.run.dial(ctx, v.host)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	hangUp := func() { _ = conn.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	defer v.run.timed(v.host, "run the command")()
	process, err := conn.Start(ctx, v.run.job.Command, v.host.TTY)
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
		v.status = report.Failed
	}
	return data.NewMap("retcode", code, "stderr", string(output[1]), "stdout", string(output[0])), nil
}
