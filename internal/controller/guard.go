package controller

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/thin"
)

// loginAgain does all that the next run would have to, on a connection of its own: it logs in, and starts a runner through sudo.
// A port that is closed is tried again, as sshd may be restarting.
func (h *hostRun) loginAgain(ctx context.Context, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New("it took too long (see guard_login_timeout)"))
	defer cancel()
	login, loginErr := h.host.SSH()
	options, err := h.host.Runner()
	if err = errors.Join(loginErr, err); err != nil {
		return err
	}
	conn, err := h.dialer.Dial(ctx, login)
	for pause := 100 * time.Millisecond; pause < 2*time.Second && (errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ECONNRESET)); pause *= 2 {
		if clock.Sleep(ctx, pause) != nil {
			break
		}
		conn, err = h.dialer.Dial(ctx, login)
	}
	if err != nil {
		return h.site.Secrets.HideInError(err)
	}
	defer conn.Close()
	options.PreFlight, options.ForcePreFlight = nil, false
	options.Log = options.Log.WithGroup(RunnerLog)
	session, err := thin.Start(ctx, conn, options)
	if err != nil {
		return h.site.Secrets.HideInError(err)
	}
	return session.Close()
}

// withGuardHint adds, to the loss of a guarded host, what the host does about it.
func (h *hostRun) withGuardHint(err error) error {
	if !h.job.Undo.GuardLogin || h.predicts || h.conn.session.Err() == nil {
		return err
	}
	return fmt.Errorf("%w; the host will roll this run back by itself, unless a new login was already confirmed or its runner was killed", err)
}
