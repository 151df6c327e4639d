package controller

import (
	"context"
	"sync"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/roster"
)

// History keeps the jobs that apply states. It logs its own errors, which never fail a job.
type History interface {
	// Begin is called before any state runs.
	Begin(job Job, origin wire.Origin, targets, inventory []*roster.Host) Entry
}

// Entry is one job of a [History].
type Entry interface {
	// Add is given each host's result, from many goroutines. Secrets are hidden in its errors and states only.
	Add(Result)
	// End completes the entry, or removes it if the job turned out to be dry.
	End(dry bool)
}

type noEntry struct{}

func (noEntry) Add(Result) {}
func (noEntry) End(bool)   {}

// mayApply is false for a job that is sure to apply no states. Whether another is dry is decided for each host.
func (r *jobRun) mayApply() bool {
	return r.function.Is(module.CompilesStates) && !r.function.Is(module.AlwaysDry|module.Offline) && !meansDryRun(r.job.Args.Keywords.Get("test"))
}

// beginEntry works in the background, so that asking git overlaps with the logins.
func (r *jobRun) beginEntry(ctx context.Context) {
	r.entry = func() Entry { return noEntry{} }
	if r.options.History == nil || !r.mayApply() || len(r.targets) == 0 {
		return
	}
	r.entry = sync.OnceValue(func() Entry {
		return r.options.History.Begin(r.job, OriginOf(ctx, r.site, r.job), r.targets, r.Roster.Hosts)
	})
	r.observer = historian{r.observer, r.entry}
	go r.entry()
}

// beforeChanges waits until the job is in the history, and returns its origin.
func (r *jobRun) beforeChanges(ctx context.Context, chunks []state.Chunk) wire.Origin {
	r.applied.Store(true)
	r.entry()
	origin := OriginOf(ctx, r.site, r.job)
	origin.Remotes = remoteSLS(ctx, r.site, chunks)
	return origin
}

// historian adds results to the history on their way to an observer.
type historian struct {
	Observer
	entry func() Entry
}

func (h historian) Done(result Result) {
	h.entry().Add(result)
	h.Observer.Done(result)
}
