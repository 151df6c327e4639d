package history

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
)

func init() {
	saltrun.Register("jobs.list_jobs", listArgs{}, listJobs, saltrun.ConfigOnly)
	saltrun.Register("jobs.lookup_jid", lookupArgs{}, lookupJID, saltrun.ConfigOnly, saltrun.ShowsPastRun)
}

type listArgs struct {
	Filter
	_ struct{} `unsupported:"ext_source,outputter,search_metadata" inert:"display_progress"`
}

// listJobs lists the state runs that this controller has kept, by their ids, the oldest first.
func listJobs(_ context.Context, env *saltrun.Env, a listArgs) (data.Value, error) {
	store, err := Open(env.Config, env.Log)
	if err != nil {
		return nil, err
	}
	jobs, err := store.List(a.Filter)
	if err != nil {
		return nil, err
	}
	listed := data.MakeMap(len(jobs))
	for _, job := range jobs {
		listed.Set(job.ID, job.Describe())
	}
	return listed, nil
}

type lookupArgs struct {
	ID string   `arg:"jid,required"` // The run's id.
	_  struct{} `unsupported:"ext_source,returned" inert:"missing,display_progress"`
}

func (a lookupArgs) Validate() error { return controller.CheckJobID(a.ID) }

// lookupJID shows the results of a run again, by host.
func lookupJID(ctx context.Context, env *saltrun.Env, a lookupArgs) (data.Value, error) {
	store, err := Open(env.Config, env.Log)
	if err != nil {
		return nil, err
	}
	past, err := store.Lookup(a.ID)
	if err != nil {
		return nil, err
	}
	if found, ok := ctx.Value(foundKey{}).(*Past); ok {
		*found = *past
	}
	returns := new(data.Map)
	for _, id := range past.Report.Targets() {
		returns.Set(id, past.Report.Hosts[id].Return)
	}
	return returns, nil
}

type foundKey struct{}

// Watch returns the context for a function with the trait [saltrun.ShowsPastRun], and where that will put the whole run.
func Watch(ctx context.Context) (context.Context, *Past) {
	found := new(Past)
	return context.WithValue(ctx, foundKey{}, found), found
}
