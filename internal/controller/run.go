package controller

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	_ "github.com/xssh/xssh/internal/builtin" // the built-in states and functions
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller/grainstore"
	_ "github.com/xssh/xssh/internal/controller/manual" // sys.doc, whose text the runner need not carry
	"github.com/xssh/xssh/internal/inventory"
	"github.com/xssh/xssh/internal/pillardata"
	"github.com/xssh/xssh/internal/reach"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/statetop"
	"github.com/xssh/xssh/sshrun"
)

// Run is a job whose config, roster and target have been checked.
type Run struct {
	// Inventory is all hosts, and Targets are those that the job is for, in id order.
	Inventory *inventory.Inventory
	Targets   []*inventory.Host

	site     *site.Site
	job      Job
	settings settings
	action   action
	tops     *statetop.Resolver
	pillar   *pillardata.Compiler
	reach    *reach.Settings
	dialer   *sshrun.Dialer
	seen     grainstore.Store
	adhoc    *inventory.Host // the target, if it is in no roster
	links    links
	mines    memo.Table
	observer Observer
	dry      atomic.Bool
}

type settings struct {
	MaxProcs      int       `arg:"ssh_max_procs"`
	KeyDeploy     bool      `arg:"ssh_key_deploy"`
	UpdateRoster  bool      `arg:"ssh_update_roster"`
	Queue         bool      `arg:"state_queue"`
	MineFunctions arg.Pairs `arg:"mine_functions"`
}

// Prepare checks all that can be checked without touching a host. An error means that nothing was run.
func Prepare(ctx context.Context, s *site.Site, job Job) (*Run, error) {
	r := &Run{site: s, job: job}
	r.dialer = reach.NewDialer(s)
	r.seen.Dir = filepath.Join(s.Config.Opts.Text("cachedir"), "xssh", "grains")
	s.OnClose(r.dialer)
	s.Fleet = r.fleetFunctions
	if err := s.Config.Decode(&r.settings); err != nil {
		return nil, err
	}
	if s.Config.Opts.Get("ssh_max_procs") != nil && r.settings.MaxProcs < 1 {
		return nil, errors.New("--max-procs (ssh_max_procs) must be at least 1")
	}
	var err error
	if r.Inventory, err = inventory.Read(ctx, s); err != nil {
		return nil, err
	}
	if r.reach, err = reach.New(s); err != nil {
		return nil, err
	}
	if r.action, err = r.chooseAction(); err != nil {
		return nil, err
	}
	if r.tops, err = statetop.New(s); err != nil {
		return nil, err
	}
	if r.pillar, err = pillardata.New(s); err != nil {
		return nil, err
	}
	if s.Config.Masterless {
		r.Targets, err = r.self()
	} else {
		r.Targets, err = r.selectTargets(ctx)
	}
	return r, err
}

// Execute visits the targets. Once ctx ends, hosts not yet started are skipped.
func (r *Run) Execute(ctx context.Context, observer Observer) {
	r.observer = observer
	var failures atomic.Int64
	tolerated := r.job.Rollout.tolerated(len(r.Targets))
	batches := r.batches(ctx)
	for _, batch := range batches {
		stopped := failures.Load() > tolerated
		r.forEach(batch, func(host *inventory.Host) {
			switch {
			case ctx.Err() != nil:
				observer.Done(skipped(host, "the run was interrupted"))
			case stopped, !r.job.Rollout.batched() && failures.Load() > tolerated:
				observer.Done(skipped(host, fmt.Sprintf("more than %d of the hosts failed (--max-fail)", tolerated)))
			default:
				result := r.visit(ctx, host)
				if result.Failed() {
					failures.Add(1)
				}
				observer.Done(result)
			}
		})
	}
}

// WasDry reports whether states were only predicted.
// The job says so even if no host got that far, as in a shard that has none.
func (r *Run) WasDry() bool {
	name, test := r.job.Function, r.job.Args.Keywords.Get("test")
	if test == nil {
		test = data.Truth(r.site.Config.Opts.Get("test"))
	}
	return r.dry.Load() || name == "state.test" || name == "inventory.status" || module.Family(name) == "state" && meansDryRun(test)
}

func skipped(host *inventory.Host, why string) Result {
	message := "not started: " + why
	return Result{ID: host.ID, Status: report.Skipped, Value: message, Errors: []string{message}}
}

// forEach starts work on the hosts in order, as many at once as allowed, and waits for all.
func (r *Run) forEach(hosts []*inventory.Host, work func(*inventory.Host)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(r.concurrency(), len(hosts)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(hosts)); i = next.Add(1) - 1 {
				work(hosts[i])
			}
		})
	}
	workers.Wait()
}

const (
	defaultConcurrency = 128 // see docs/performance.md
	// A host may hold a socket, a proxy's pipes and a few open files at once.
	filesPerHost = 8
)

func (r *Run) concurrency() int {
	wanted := r.settings.MaxProcs
	switch {
	case wanted > 0:
	case r.job.Offline:
		wanted = 2 * runtime.GOMAXPROCS(0)
	default:
		wanted = defaultConcurrency
	}
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < 1<<20 {
		wanted = min(wanted, max(1, int(limit.Cur)/filesPerHost))
	}
	return wanted
}

// timed logs, at debug level, how long it takes until the returned function is called.
func (r *Run) timed(host *inventory.Host, what string) func() {
	r.observer.Step(host.ID, what)
	start := time.Now()
	return func() { r.site.Log.Debug(what, "host", host.ID, "took", time.Since(start).Round(10*time.Microsecond)) }
}
