package thin

import (
	"context"

	"github.com/xssh/xssh/sshrun"
)

// Start starts the runner, uploading it if need be, and waits for its greeting.
func Start(ctx context.Context, conn *sshrun.Conn, options Options) (*Session, error) {
	panic("unwritten")
}
