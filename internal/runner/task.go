package runner

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"

	_ "github.com/xssh/xssh/internal/builtin"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/state"
)

// task is a call or a state run.
type task struct {
	id          uint32
	ctx         context.Context // ends when the task is aborted
	stopping    context.Context
	stop, abort context.CancelFunc

	mu              sync.Mutex
	uninterruptible int // how much such work is under way
}

func (t *task) end(now bool) {
	t.stop()
	t.mu.Lock()
	defer t.mu.Unlock()
	if now && t.uninterruptible == 0 {
		t.abort()
	}
}

// protect notes that uninterruptible work begins (1) or ends (-1).
func (t *task) protect(change int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.uninterruptible += change
}

func (r *runner) start(id uint32, work func(*task) *wire.Done) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tasks == nil {
		_ = r.peer.Send(id, wire.Failure(errEnding)) // a text always encodes
		return
	}
	t := &task{id: id}
	t.stopping, t.stop = context.WithCancel(r.stopping)
	ctx, abort := context.WithCancelCause(state.WithStopping(r.env.LogCommands(r.aborting), t.stopping.Done()))
	t.ctx, t.abort = ctx, func() { abort(errors.New("interrupted")) }
	r.tasks[id] = t
	r.working.Go(func() {
		defer t.abort()
		defer t.stop()
		r.peer.Finish(id, survive(t, work))
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.tasks, id)
	})
}

func survive(t *task, work func(*task) *wire.Done) (done *wire.Done) {
	defer func() {
		if p := recover(); p != nil {
			done = wire.Failure(fmt.Errorf("internal error in the runner: %v\n%s", p, debug.Stack()))
		}
	}()
	return work(t)
}
