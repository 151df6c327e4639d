package runner

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
)

// guessingTime bounds what questions that nobody may ask can cost, as one about a dead network filesystem would.
const guessingTime = 250 * time.Millisecond

func (r *runner) calls(t *task, env *module.Env, m *wire.Calls) *wire.Done {
	for i := range m.Calls {
		if t.stopping.Err() != nil {
			return wire.Failure(errEnding)
		}
		done := r.call(t, env, &m.Calls[i])
		if done.Faults != nil {
			return done
		}
		if err := r.peer.Post(t.id, &wire.Answer{Done: *done}); err != nil {
			return wire.Failure(err)
		}
		if m.Guessing {
			r.guess(t, *env, m.Calls[1:])
			break
		}
	}
	return new(wire.Done)
}

// guess answers questions that a template is likely to ask next. One that fails or logs is passed over, and so has no effect unless it is asked.
func (r *runner) guess(t *task, env module.Env, calls []wire.Call) {
	ctx, cancel := context.WithTimeout(t.ctx, guessingTime)
	defer cancel()
	logged := &logWatch{Handler: env.Log.Handler()}
	env.Log = slog.New(logged)
	answers := make(chan *wire.Answer, len(calls))
	go func() {
		defer close(answers)
		for i := 0; i < len(calls) && ctx.Err() == nil; i++ {
			done := survive(&task{ctx: ctx}, func(t *task) *wire.Done { return r.call(t, &env, &calls[i]) })
			if logged.Swap(false) || done.Faults != nil || done.Failed || ctx.Err() != nil {
				done = &wire.Done{Failed: true}
			}
			answers <- &wire.Answer{Done: *done}
		}
	}()
	for {
		select {
		case answer := <-answers:
			if answer == nil || r.peer.Post(t.id, answer) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

// logWatch notes that there was something to log, and drops it.
type logWatch struct {
	slog.Handler
	atomic.Bool
}

func (w *logWatch) Handle(context.Context, slog.Record) error {
	w.Store(true)
	return nil
}

func (r *runner) call(t *task, env *module.Env, request *wire.Call) *wire.Done {
	function := module.Lookup(request.Function)
	if function.Is(module.Uninterruptible) {
		t.protect(1)
	}
	ctx, failed := module.TrackFailure(t.ctx)
	console := new(module.Console)
	if request.Stream {
		console.Stdout, console.Stderr = output{t.ctx, r.peer, false}, output{t.ctx, r.peer, true}
	}
	if function.Is(module.RunsCommand) {
		ctx = module.WithConsole(ctx, console)
	}
	value, err := env.Call(ctx, request.Function, request.Args)
	if err != nil {
		return wire.Failure(err)
	}
	return &wire.Done{Value: value, Failed: failed(), Status: console.Status}
}
