package runner

import (
	"context"

	"github.com/xssh/xssh/internal/runner/wire"
)

// output sends what is written to the controller, until its context ends.
type output struct {
	ctx    context.Context
	peer   *wire.Peer
	stderr bool
}

func (o output) Write(p []byte) (int, error) {
	if err := o.ctx.Err(); err != nil {
		return 0, err
	}
	return len(p), o.peer.Answer(0, &wire.Output{Bytes: string(p), Stderr: o.stderr})
}
