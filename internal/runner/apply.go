package runner

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

func (r *runner) apply(t *task, env *module.Env, job *wire.Apply) error {
	if !job.NoLock {
		held, err := acquireLock(t.stopping, lockPaths(r.options.LockDir, job.Scope), job.Holder, job.Queue, env.Log)
		if err != nil {
			return err
		}
		defer held.release()
	}
	r.files.learn(&job.Bundle, false)
	options := engine.Options{OnlyID: job.OnlyID, Stop: t.stopping.Done(), Regather: r.regather}
	return engine.Run(t.ctx, env, job.Chunks, options, func(event outcome.Event) { r.report(t, event) })
}

func (r *runner) report(t *task, event outcome.Event) {
	if event.Return == nil {
		t.track(event.Tag, 1)
	} else {
		t.track(event.Tag, -1)
	}
	err := r.peer.Post(t.id, &wire.Event{Tag: event.Tag, Return: event.Return})
	if err != nil && event.Return != nil {
		err = r.peer.Post(t.id, &wire.Event{Tag: event.Tag, Return: abridged(event.Return, err)})
	}
	if err != nil {
		r.peer.End(err)
	}
	// A state that runs programs may take the runner or sshd down with it, so its name leaves first.
	if event.Return == nil && !strings.HasPrefix(event.Tag, "file_|-") && !strings.HasPrefix(event.Tag, "test_|-") {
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
