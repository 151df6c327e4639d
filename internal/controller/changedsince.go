package controller

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// onlyChanged returns the targets that differ from the job's commit, if it names one. A host that cannot be compared is kept.
func (r *jobRun) onlyChanged(ctx context.Context) ([]*roster.Host, error) {
	if !r.job.ChangedSince.Set {
		return r.targets, nil
	}
	if r.function.Is(module.ComparesCommit) {
		return nil, errors.New("--changed-since cannot be used with " + r.job.Function + ", which already shows only the hosts that differ")
	}
	unsampled := r.job // a subset is drawn afterwards, from the hosts that differ
	unsampled.Rollout.Subset = 0
	candidates := unsampled.narrow(r.targets)
	unchanged, unreachable, err := r.findUnchanged(ctx, candidates, r.job.Offline)
	if err == nil && len(unreachable) > 0 {
		var spared []*roster.Host
		spared, _, err = r.findUnchanged(ctx, unreachable, true)
		for _, host := range spared {
			r.site.Log.Warn("the host is unreachable, and is left out because, going by its last seen grains, nothing has changed for it", "host", host.ID)
		}
		unchanged = append(unchanged, spared...)
	}
	leftOut := make(map[*roster.Host]bool, len(unchanged))
	for _, host := range unchanged {
		leftOut[host] = true
	}
	return slices.DeleteFunc(candidates, func(host *roster.Host) bool { return leftOut[host] }), err
}

// findUnchanged compares in a job of its own, so that the real one asks its hosts afresh.
func (r *jobRun) findUnchanged(ctx context.Context, hosts []*roster.Host, offline bool) (unchanged, unreachable []*roster.Host, err error) {
	side := r.sideOf(r)
	side.function, side.targets, side.job.Offline = module.Lookup("state.diff"), hosts, offline
	defer func() { side.compared.close() }()
	if err := side.compareWith(ctx, r.job.ChangedSince.Value); err != nil {
		return nil, nil, err
	}
	want := r.selection()
	side.action = func(ctx context.Context, h *hostRun) (data.Value, error) {
		d, err := side.compared.compareHost(ctx, h, want)
		if d != nil && d.Differs {
			h.status = Changed
		}
		return nil, err
	}
	var mu sync.Mutex
	side.forEach(hosts, func(host *roster.Host) {
		if ctx.Err() != nil || host.Err != nil {
			return
		}
		result := side.runHost(ctx, host)
		mu.Lock()
		defer mu.Unlock()
		switch result.Status {
		case OK:
			unchanged = append(unchanged, host)
		case Unreachable:
			unreachable = append(unreachable, host)
		case Failed:
			r.site.Log.Warn("the host stays a target, since it cannot be compared with "+r.job.ChangedSince.Value+": "+result.Errors[0], "host", host.ID)
		}
	})
	return unchanged, unreachable, ctx.Err()
}

// selection returns the states that the job's arguments choose, or else the highstate.
func (r *jobRun) selection() request {
	var want request
	if r.function != nil && r.function.Command != nil {
		bound := reflect.New(reflect.TypeOf(r.function.Defaults)).Interface()
		_, _ = arg.Bind(bound, r.job.Args) // the job has been checked
		if args, ok := bound.(requester); ok {
			want = args.request()
		}
	}
	if r.asksForDryRun() {
		want.Test = true // templates may act on the host unless they are told so
	}
	return want.upTo(compileStage)
}
