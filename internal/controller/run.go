package controller

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// jobRun is one job under way.
type jobRun struct {
	*Controller
	job      Job
	function *module.Function // nil for a raw command, and for a function that only the tree has
	action   action
	observer Observer
	targets  []*roster.Host
	compared *comparison // nil unless it is a side of one

	conns  hostConns
	mines  sync.Map // by id; for this job only, since an earlier one may have changed the answers
	dry    atomic.Bool
	drafts drafts

	entry   func() Entry // of the history
	applied atomic.Bool  // some host was sent states that are not dry
}

// Run checks a job and then runs it on its targets. An error means that nothing was run.
// Once ctx ends, the hosts that have not started are skipped.
func (c *Controller) Run(ctx context.Context, job Job, observer Observer) (Summary, error) {
	if job.ID == "" {
		job.ID = NewJobID()
	}
	r := &jobRun{Controller: c, job: job, function: module.Lookup(job.Function)}
	r.observer = redactor{observer, c.site.Secrets, r.function}
	err := r.takeFailHard()
	if err != nil {
		return Summary{}, err
	}
	if r.action, err = r.chooseAction(); err != nil {
		return Summary{}, err
	}
	if err := r.takePlan(ctx); err != nil {
		return Summary{}, err
	}
	defer func() { r.compared.close() }()
	if r.targets, err = r.selectTargets(ctx); err != nil {
		return Summary{}, err
	}
	if r.targets, err = r.onlyChanged(ctx); err != nil {
		return Summary{}, err
	}
	r.targets = job.narrow(r.targets)
	groups, err := r.groups(ctx)
	if err != nil {
		return Summary{}, err
	}
	if err := observer.Start(len(r.targets)); err != nil {
		return Summary{}, err
	}
	r.beginEntry(ctx)
	r.runBatches(ctx, groups)
	dry := (r.dry.Load() || r.asksForDryRun()) && !r.applied.Load() // a host's grains or pillar may make it alone dry
	r.entry().End(dry)
	return Summary{ID: job.ID, Targets: r.targets, Dry: dry, Planned: r.planned()}, nil
}

// asksForDryRun is for a job in which no host got far enough to decide, as in a shard that has none.
func (r *jobRun) asksForDryRun() bool {
	test := r.job.Args.Keywords.Get("test")
	if test == nil {
		test = data.Truth(r.site.Config.Opts.Get("test"))
	}
	return r.function.Is(module.AlwaysDry) || r.function.Is(module.CompilesStates) && meansDryRun(test)
}

// timed logs, at debug level, how long it takes until the returned function is called.
func (r *jobRun) timed(host *roster.Host, what string) func() {
	r.observer.Step(host.ID, what)
	start := time.Now()
	return func() { r.site.Log.Debug(what, "host", host.ID, "took", time.Since(start).Round(10*time.Microsecond)) }
}
