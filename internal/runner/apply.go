package runner

import (
	"context"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/machine/shell"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

func (r *runner) apply(t *task, env *module.Env, job *wire.Apply) error {
	unlock := func() {}
	if !job.NoLock {
		held, err := acquireLock(t.stopping, lockPaths(r.options.LockDir, job.Scope), job.Holder, job.Queue, env.Log)
		if err != nil {
			return err
		}
		unlock = sync.OnceFunc(held.release)
	}
	defer unlock()
	env.Secrets.Add(job.Secrets...)
	r.files.learn(&job.Manifest, false)
	options := engine.Options{
		OnlyID: job.OnlyID, Stop: t.stopping.Done(), Regather: r.regather, Pin: job.Pin,
		Recompile: func(ctx context.Context, grains *data.Map) (*data.Map, error) { return r.recompile(ctx, env, grains) },
		Ledger:    newLedger(r.options.StateDir, job.Scope), Undo: r.undoFor(job),
	}
	if job.Plan != nil {
		var err error
		if options.Approval, err = engine.Verify(t.ctx, env, job.Chunks, options, job.Plan); err != nil {
			return err
		}
	}
	state.FinishWrites(env)
	if env.Test {
		unlock() // a dry run does not start in the midst of a real one, but never keeps one waiting
	}
	if !env.Test && !r.options.Wiped {
		recorder := hostRecord(r.options.StateDir, job.Scope).Recorder(job.Origin, env)
		defer recorder.Close()
		options.Follow = recorder.Follow
	}
	// A program may take the runner or sshd down with it, so the name of its state leaves first.
	ctx := shell.WithBeforeStart(t.ctx, r.peer.Flush)
	if job.Undo.Rollback {
		return engine.Rollback(ctx, env, job.Undo.Run, job.Undo.Force, options, func(event outcome.Event) { r.report(t, event) })
	}
	return engine.Run(ctx, env, job.Chunks, options, func(event outcome.Event) { r.report(t, event) })
}

// recompile has the controller compile the pillar again. It has the lazy grains already.
func (r *runner) recompile(ctx context.Context, env *module.Env, grains *data.Map) (*data.Map, error) {
	known := new(data.Map)
	for _, key := range grains.Keys() {
		if !grains.IsLazy(key) {
			known.Set(key, grains.Get(key))
		}
	}
	answer, err := r.files.ask(ctx, &wire.Pillar{Grains: known})
	reloaded, _ := answer.(*data.Map)
	env.Secrets.Add(outcome.Texts(reloaded.Get("secrets"))...)
	return reloaded.Map("pillar").Copy(), err
}

func (r *runner) report(t *task, event outcome.Event) {
	tag, _ := outcome.ParseTag(event.Tag)
	function, starts := state.Lookup(tag.Function), event.Return == nil
	switch {
	case !function.Is(state.Uninterruptible):
	case starts:
		t.protect(1)
	default:
		t.protect(-1)
	}
	err := r.peer.Post(t.id, &wire.Event{Tag: event.Tag, Return: event.Return})
	if err != nil && event.Return != nil {
		err = r.peer.Post(t.id, &wire.Event{Tag: event.Tag, Return: abridged(event.Return, err)})
	}
	if err != nil {
		r.peer.End(err)
	}
	if starts && function == nil { // Python starts its programs unseen
		r.peer.Flush()
	}
}

// abridged keeps the outcome of a state whose whole result cannot be sent.
func abridged(result *data.Map, why error) *data.Map {
	const longestComment = 64 << 10
	short := result.Copy()
	if data.Truth(result.Get("changes")) {
		short.Set("changes", data.NewMap("omitted", why.Error()))
	}
	comment := result.Text("comment")
	short.Set("comment", comment[:min(len(comment), longestComment)])
	return short
}
