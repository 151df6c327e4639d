package controller

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/salt/module"
)

// visit is the work on one host.
type visit struct {
	run    *Run
	host   *inventory.Host
	link   *link // nil until arrive, and when offline
	grains *data.Map
	// status is what the function made of the host, if it returns no error.
	status report.Status
	// missed is set when an offline template reads a grain that only the host knows.
	missed atomic.Pointer[error]
}

// action is a job's function with its arguments bound. It may return both a value and an error.
type action func(*visit, context.Context) (data.Value, error)

func (r *Run) newVisit(host *inventory.Host) *visit {
	return &visit{run: r, host: host, status: report.OK}
}

func (r *Run) visit(ctx context.Context, host *inventory.Host) Result {
	start := time.Now()
	v := r.newVisit(host)
	value, err := v.act(ctx)
	v.leave()
	result := Result{ID: host.ID, Status: v.status, Value: value, Duration: time.Since(start)}
	if err == nil {
		return result
	}
	result.Status, result.Errors = failureStatus(err), r.messages(err)
	switch {
	case value != nil:
	case result.Status == report.Failed && strings.HasPrefix(r.job.Function, "state.") && v.grains != nil:
		result.Value = data.From(result.Errors)
	default:
		result.Value = strings.Join(result.Errors, "\n")
	}
	return result
}

// messages returns each fault's text, with secrets hidden.
func (r *Run) messages(err error) []string {
	var texts []string
	for _, fault := range diag.Split(err) {
		texts = append(texts, r.site.Secrets.Hide(fault.Error()))
	}
	return texts
}

func failureStatus(err error) report.Status {
	if errors.As(err, new(unreachableError)) {
		return report.Unreachable
	}
	return report.Failed
}

func (v *visit) act(ctx context.Context) (value data.Value, err error) {
	defer func() {
		// A bug that one host's data sets off must not cut the other hosts' runs short.
		if cause := recover(); cause != nil {
			value, err = nil, fmt.Errorf("a bug in xssh: %v\n%s", cause, debug.Stack())
		}
	}()
	if value, err = v.run.action(v, ctx); err == nil {
		if err = v.grainFault(); err != nil {
			value = nil
		}
	}
	return value, err
}

// arrive connects, unless the run is offline, and learns the host's grains.
func (v *visit) arrive(ctx context.Context) error {
	if err := v.host.Check(); err != nil {
		return err
	}
	if v.run.job.Offline {
		if err := v.recallGrains(); err != nil {
			return err
		}
	} else {
		if v.link = v.run.acquire(ctx, v.host); v.link.err != nil {
			return v.link.err
		}
		v.grains = v.link.grains()
	}
	v.host.CompleteGrains(v.grains)
	return nil
}

func (v *visit) recallGrains() error {
	seen, err := v.run.seen.Load(v.host.ID)
	v.grains = seen.Grains
	for _, name := range seen.Unread {
		v.grains.SetLazy(name, func() data.Value {
			fault := fmt.Errorf("the grain %q needs the host, and the run is --offline: set it in the roster", name)
			v.missed.Store(&fault)
			return nil
		})
	}
	return err
}

// grainFault says whether a lazy grain could not be read, which makes all that was rendered suspect.
func (v *visit) grainFault() error {
	if fault := v.missed.Load(); fault != nil {
		return *fault
	}
	if v.link != nil && v.link.session != nil && v.link.askedForGrains() {
		return v.link.session.Err()
	}
	return nil
}

func (v *visit) leave() {
	if v.link != nil {
		v.run.release(v.host, v.link)
	}
}

// callHost is the module.Caller for functions that touch the host.
func (v *visit) callHost(ctx context.Context, function string, args arg.List) (data.Value, error) {
	if v.link == nil {
		return nil, fmt.Errorf("%s needs the host, and the run is --offline", function)
	}
	return v.link.session.Call(ctx, function, args)
}

// view is a host as its templates see it.
type view struct {
	// sls is for SLS files and functions; top, with the master's options, is for the top.
	sls, top *module.Env
	runner   *data.Map // the runner's options
}

// look arrives at the host and, if asked, compiles its pillar.
func (v *visit) look(ctx context.Context, s scope, withPillar bool) (*view, error) {
	target, err := v.scoped(ctx, s)
	if err != nil {
		return nil, err
	}
	top := v.run.site.Env(target)
	top.Host = v.callHost
	if withPillar {
		done := v.run.timed(v.host, "compile the pillar")
		top.Pillar, err = v.run.pillar.Compile(ctx, target, data.Clone(s.Pillar))
		if done(); err != nil {
			return nil, err
		}
	}
	top.Controller = v.answerTemplates(target, s, top.Controller)
	runner := v.run.hostOpts(v.host)
	runner.Set("saltenv", top.Opts.Get("saltenv"))
	runner.Set("pillarenv", top.Opts.Get("pillarenv"))
	sls := *top
	sls.Opts = renderOpts(top.Opts, runner, v.host.MinionOpts)
	sls.Opts.Set("pillar", top.Pillar)
	w := &view{sls: &sls, top: top, runner: runner}
	w.set("test", data.Truth(runner.Get("test")))
	return w, nil
}

// answerTemplates lets a host's SLS files read its pillar of another environment, and leaves the rest to fleet.
func (v *visit) answerTemplates(target data.Target, s scope, fleet module.Caller) module.Caller {
	var others memo.Table
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		if name != "pillar.items" {
			return fleet(ctx, name, args)
		}
		other := target
		other.Pillarenv = args.Keywords.Text("pillarenv")
		return memo.Get(&others, other.Pillarenv, func() (data.Value, error) { return v.run.pillar.Compile(ctx, other, data.Clone(s.Pillar)) })
	}
}

func (v *visit) scoped(ctx context.Context, s scope) (data.Target, error) {
	if err := v.arrive(ctx); err != nil {
		return data.Target{}, err
	}
	return s.applyTo(v.run.Inventory.Target(v.host, v.grains), v.run.Inventory)
}

// set changes an option for the templates and the runner alike.
func (w *view) set(key string, value bool) {
	for _, opts := range []*data.Map{w.sls.Opts, w.top.Opts, w.runner} {
		opts.Set(key, value)
	}
	if key == "test" {
		w.sls.Test, w.top.Test = value, value
	}
}

// brief tells the runner what the view holds.
func (v *visit) brief(w *view) error {
	if v.link == nil {
		return nil
	}
	setup := v.run.setup(v.host, w.sls.Target, w.sls.Pillar, w.runner)
	grains := v.link.custom.Copy()
	grains.Update(setup.Target.Grains)
	setup.Target.Grains = grains
	return v.link.session.Configure(setup)
}
