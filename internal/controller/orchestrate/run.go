package orchestrate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

// run is one orchestration under way.
type run struct {
	env *saltrun.Env
	own *controller.OwnRun
	// jobs is the context of the steps' jobs. It ends at the first Ctrl-C, and the engine's at the second.
	jobs context.Context

	// Only the engine's events, which do not overlap, touch these.
	returns *data.Map
	failed  bool

	mu    sync.Mutex
	hosts map[string][]controller.Result // by tag; a step that was attempted has an entry
	acted map[string]bool                // by tag; whether any attempt may have changed a host
}

func newRun(ctx context.Context, env *saltrun.Env, own *controller.OwnRun) *run {
	return &run{env: env, own: own, jobs: ctx, returns: new(data.Map), hosts: map[string][]controller.Result{}, acted: map[string]bool{}}
}

// step is a state of the module salt.
type step interface {
	state.State
	// check finds what would fail the step whatever the hosts say. It runs before the first state does.
	check(ctx context.Context, env *saltrun.Env) error
}

// stepOf returns the step that a chunk declares. It returns nil for another state, and for arguments that only the engine can judge.
func (r *run) stepOf(chunk state.Chunk) step {
	function := state.Find(r.own.Env, chunk.Function())
	if !function.Is(state.Orchestrates) || strings.Contains(data.Repr(chunk.Low), "__slot__:") {
		return nil
	}
	bound, _, err := function.Bind(engine.OwnArguments(function, chunk))
	if err != nil {
		return nil
	}
	return bound.(step)
}

func locate(chunk state.Chunk, err error) error {
	var errs []error
	for _, single := range diag.Split(err) {
		errs = append(errs, diag.Errorf(chunk.Pos, "%q: %w", chunk.Low.Text("__id__"), single))
	}
	return errors.Join(errs...)
}

func (r *run) checkSteps(ctx context.Context) error {
	var errs []error
	for _, chunk := range r.own.Chunks {
		if s := r.stepOf(chunk); s != nil {
			errs = append(errs, locate(chunk, s.check(ctx, r.env)))
		}
	}
	return errors.Join(errs...)
}

type runKey struct{}

// apply runs the states, and gives the journal every one of them, also those that never started.
func (r *run) apply(ctx context.Context) error {
	waiting := map[string]state.Chunk{}
	for _, chunk := range r.own.Chunks {
		waiting[chunk.Tag()] = chunk
	}
	counted := false
	err := r.own.Apply(context.WithValue(ctx, runKey{}, r), r.env.Abort, r, func(tag string, event outcome.Event) {
		if !counted {
			r.env.Journal.Expect(len(waiting))
			counted = true
		}
		r.env.Journal.State(r.own.Env.ID, event)
		chunk, declared := waiting[tag]
		if event.Return != nil {
			delete(waiting, tag)
			r.finish(ctx, chunk, tag, event)
			return
		}
		if !declared { // a reaction to listen
			r.env.Journal.Expect(1)
		}
		r.takeHosts(tag) // what prereq has predicted does not count
		shown, _ := outcome.ParseTag(event.Tag)
		r.env.Journal.Begin(r.env.StepID(shown.ID), nil)
	})
	if !counted && ctx.Err() == nil {
		return err
	}
	why := "Not run: an earlier state failed, with failhard"
	if ctx.Err() != nil {
		why = "Not run: the orchestration was interrupted"
	}
	for _, chunk := range r.own.Chunks {
		if _, left := waiting[chunk.Tag()]; left {
			tag, _ := outcome.ParseTag(r.env.Site.Secrets.Hide(chunk.Tag()))
			r.env.Journal.End(r.skipped(ctx, chunk, saltrun.Step{ID: r.env.StepID(tag.ID), Function: tag.Function, Name: tag.Name, Comment: why}))
		}
	}
	return err
}

var statusOf = map[outcome.Verdict]controller.Status{
	outcome.Clean: controller.OK, outcome.Changed: controller.Changed, outcome.Pending: controller.Changed, outcome.Failed: controller.Failed,
}

// finish records a state's result.
func (r *run) finish(ctx context.Context, chunk state.Chunk, tag string, event outcome.Event) {
	r.returns.Set(event.Tag, event.Return)
	states, _ := outcome.States(data.NewMap(event.Tag, event.Return))
	s := states[0]
	r.failed = r.failed || s.Verdict == outcome.Failed
	done := saltrun.Step{
		ID: r.env.StepID(s.ID), Function: s.Function, Name: s.Name, Status: statusOf[s.Verdict], Comment: s.Comment,
		Pending: s.Verdict == outcome.Pending, Duration: time.Duration(s.Milliseconds * float64(time.Millisecond)),
	}
	var attempted bool
	done.Hosts, attempted = r.takeHosts(tag)
	isStep := state.Find(r.own.Env, s.Function).Is(state.Orchestrates)
	switch {
	case isStep && !attempted && s.Verdict == outcome.Failed: // a requisite has held it back
		done = r.skipped(ctx, chunk, done)
	case !isStep && data.Truth(s.Changes) && s.Verdict != outcome.Pending:
		r.env.Fleet.Outdate() // it may have written what a later step reads
	}
	if done.Hosts == nil && data.Truth(s.Changes) {
		done.Changes = s.Changes
	}
	r.env.Journal.End(done)
}

// skipped marks a step as not run, and with it the hosts that it would have had, as far as those are known without connecting.
func (r *run) skipped(ctx context.Context, chunk state.Chunk, done saltrun.Step) saltrun.Step {
	done.Status = controller.Skipped
	aimed, ok := r.stepOf(chunk).(interface{ aim() targeting })
	c := r.env.Fleet.Opened()
	if !ok || aimed.aim().Subset > 0 {
		return done
	}
	hosts, _ := c.Pick(context.WithoutCancel(ctx), aimed.aim().target(), true) // a target that is wrong has no hosts to list
	for _, host := range hosts {
		done.Hosts = append(done.Hosts, controller.Result{ID: host.ID, Status: controller.Skipped, Errors: []string{done.Comment}})
	}
	return done
}

// recordRefusal gives the journal an orchestration that was refused before its first state.
func (r *run) recordRefusal(mods []string, faults data.Value) {
	r.env.Journal.Expect(1)
	r.env.Journal.End(saltrun.Step{
		ID: r.env.StepID(strings.Join(mods, ",")), Function: "state.orchestrate", Status: controller.Failed,
		Comment: strings.Join(outcome.Texts(faults), "\n"),
	})
}

func (r *run) takeHosts(tag string) (results []controller.Result, attempted bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	results, attempted = r.hosts[tag]
	delete(r.hosts, tag)
	return results, attempted
}

// attempt is one try at a step.
type attempt struct {
	*run
	id, tag string // the id has its secrets hidden
}

// begin returns the attempt of the step that is being planned.
func begin(ctx context.Context) (attempt, error) {
	r, ok := ctx.Value(runKey{}).(*run)
	if !ok {
		return attempt{}, errors.New("it is a step of an orchestration, which xssh --run state.orchestrate runs")
	}
	chunk := state.RunningIn(ctx).Chunk
	a := attempt{r, r.env.Site.Secrets.Hide(chunk.Low.Text("__id__")), chunk.Tag()}
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, again := r.hosts[a.tag]; !again {
		r.hosts[a.tag] = nil
	}
	return a, nil
}

// record keeps the hosts' results. A host that an earlier attempt has changed stays changed.
func (a attempt) record(results []controller.Result) {
	a.mu.Lock()
	defer a.mu.Unlock()
	changed := map[string]bool{}
	for _, earlier := range a.hosts[a.tag] {
		changed[earlier.ID] = earlier.Status == controller.Changed
	}
	results = slices.Clone(results)
	for i, result := range results {
		a.acted[a.tag] = a.acted[a.tag] || mayHaveChanged(result)
		if result.Status == controller.OK && changed[result.ID] {
			results[i].Status = controller.Changed
		}
	}
	a.hosts[a.tag] = results
}

// plan returns the plan of a step, whose work fills it in. A dry run does the work at once, since that then only predicts.
func plan(ctx context.Context, dry bool, summary string, work func(attempt, *state.Plan) error) (*state.Plan, error) {
	a, err := begin(ctx)
	if err != nil {
		return nil, err
	}
	p := new(state.Plan)
	if dry {
		return p, work(a, p)
	}
	p.Add(summary, func(context.Context) error { return work(a, p) }).Always()
	return p, nil
}
