package saltrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Run runs a step's job on the hosts that were picked for it, and returns their results in id order. An error means that nothing was run.
func (e *Env) Run(ctx context.Context, step string, job controller.Job) ([]controller.Result, error) {
	c, err := e.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	ids := make([]string, len(job.Hosts))
	for i, host := range job.Hosts {
		ids[i] = host.ID
	}
	e.Journal.Begin(step, ids)
	job.Abort = e.Abort
	watch := &jobWatch{step: step, observer: e.Journal}
	_, err = c.Run(ctx, job, watch)
	slices.SortFunc(watch.results, func(a, b controller.Result) int { return cmp.Compare(a.ID, b.ID) })
	return watch.results, err
}

// jobWatch is the [controller.Observer] of a step's job.
type jobWatch struct {
	step     string
	observer Observer

	mu      sync.Mutex
	results []controller.Result
}

func (w *jobWatch) Start(int) error                      { return nil }
func (w *jobWatch) Step(id, what string)                 { w.observer.Busy(w.step, id, what) }
func (w *jobWatch) State(id string, event outcome.Event) { w.observer.State(id, event) }

func (w *jobWatch) Done(result controller.Result) {
	w.observer.HostDone(w.step, result)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.results = append(w.results, result)
}

// runStep runs a job as a step of its own. With strict, a host that does not succeed makes it return [ErrFailed].
func (e *Env) runStep(ctx context.Context, job controller.Job, strict bool) ([]controller.Result, error) {
	step, started := Step{ID: e.StepID(job.Function), Function: job.Function, Name: job.Target.Expression, Status: controller.OK}, time.Now()
	if e.Offline {
		return nil, fmt.Errorf("%s needs the hosts, and the run is offline", job.Function)
	}
	c, err := e.Fleet.Controller(ctx)
	if err == nil {
		err = c.CheckCall(job)
	}
	if err == nil {
		job.Hosts, err = c.Pick(ctx, job.Target, false)
	}
	if err != nil {
		return nil, UsageError{err}
	}
	e.Journal.Expect(1)
	results, err := e.Run(ctx, step.ID, job)
	has := func(statuses ...controller.Status) bool {
		return slices.ContainsFunc(results, func(r controller.Result) bool { return slices.Contains(statuses, r.Status) })
	}
	switch {
	case err != nil:
		step.Status, step.Comment = controller.Failed, e.Site.Secrets.Hide(err.Error())
	case strict && has(controller.Failed, controller.Unreachable, controller.Skipped):
		step.Status, err = controller.Failed, ErrFailed
	case has(controller.Changed):
		step.Status = controller.Changed
	}
	step.Hosts, step.Duration = results, time.Since(started)
	e.Journal.End(step)
	return results, err
}
