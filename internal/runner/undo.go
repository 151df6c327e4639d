package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/undo"
	"github.com/xssh/xssh/internal/runner/wire"
)

// undoFor returns nil for a run that has nothing to do with rollback.
func (r *runner) undoFor(job *wire.Apply) *engine.Undo {
	if !job.Undo.Save && !job.Undo.Rollback {
		return nil
	}
	dirs := stateDirs(r.options.StateDir, job.Scope, "undo")
	if len(dirs) > 1 { // a journal must outlast a reboot
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return filepath.Dir(dir) == "/tmp" || filepath.Dir(dir) == "/dev/shm" })
	}
	u := &engine.Undo{Store: undo.Store{Dirs: dirs, Limit: job.Undo.MaxSize}, RunID: job.Origin.ID, OnFail: job.Undo.OnFail}
	if wait := job.Undo.LoginWait; wait > 0 {
		u.Login = func(ctx context.Context) error { return r.askForLogin(ctx, wait) }
	}
	return u
}

// askForLogin waits no longer than it is told to, even if the connection takes no more bytes.
func (r *runner) askForLogin(ctx context.Context, wait time.Duration) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		_, err := r.files.ask(ctx, new(wire.Login))
		answer <- err
	}()
	select {
	case err := <-answer:
		return err
	case <-time.After(wait):
		return fmt.Errorf("the controller did not confirm a new login within %v", wait)
	}
}
