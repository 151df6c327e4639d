package controller

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/clock"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// Rollout says which of a job's targets run, and how they are spread over time. The zero value starts all at once.
type Rollout struct {
	Only   func(id string) bool // if set, the targets that it refuses are left out
	Subset int                  // if set, only so many targets run, picked at random

	BatchSizes []Amount // the last repeats
	BatchBy    Grouping
	BatchWait  time.Duration // between batches
	// MaxFail is how many hosts may fail before no more start. Without batches, it makes hosts start in waves of 1, 2, 4...
	MaxFail *Amount
	// FailHard starts no batch after one in which a host has failed.
	FailHard bool

	Timeout time.Duration // for each host, from its start
}

// Batched reports whether batches were asked for.
func (o Rollout) Batched() bool { return o.BatchSizes != nil || o.BatchBy.Grain != "" }

// limit returns how many hosts may fail, and what to tell the hosts that are skipped once more have.
func (o Rollout) limit(total int) (tolerated int64, why string) {
	switch {
	case o.FailHard && o.Batched():
		return 0, "a host of an earlier batch failed (failhard)"
	case o.MaxFail == nil:
		return math.MaxInt64, ""
	}
	tolerated = int64(o.MaxFail.of(total))
	return tolerated, fmt.Sprintf("more than %d of the hosts failed (--max-fail)", tolerated)
}

// takeFailHard lets failhard, as an argument or in the config, count for the batches too.
// A function that knows no such argument is not given it.
func (r *jobRun) takeFailHard() error {
	rollout, args := &r.job.Rollout, &r.job.Args
	if !rollout.Batched() {
		return nil
	}
	value := args.Keywords.Get("failhard")
	if value == nil {
		rollout.FailHard = rollout.FailHard || rollout.MaxFail == nil && data.Truth(r.site.Config.Opts.Get("failhard"))
		return nil
	}
	var asked bool
	if err := arg.Decode(&asked, value); err != nil {
		return fmt.Errorf("failhard %w", err)
	}
	rollout.FailHard = rollout.FailHard || asked
	if !r.function.Is(module.CompilesStates) && (r.function == nil || !r.function.Spec().Takes("failhard")) {
		args.Keywords = args.Keywords.Copy()
		args.Keywords.Delete("failhard")
	}
	return nil
}

// split cuts groups of hosts into batches. The list of sizes runs on from one group to the next.
func (o Rollout) split(groups [][]*roster.Host, total, atOnce int) (batches [][]*roster.Host) {
	for _, group := range groups {
		for len(group) > 0 {
			size := min(len(group), o.batchSize(len(batches), total, atOnce))
			batches, group = append(batches, group[:size]), group[size:]
		}
	}
	return batches
}

func (o Rollout) batchSize(index, total, atOnce int) int {
	switch wave := 1 << min(index, 30); {
	case o.BatchSizes != nil:
		return max(1, o.BatchSizes[min(index, len(o.BatchSizes)-1)].of(total))
	case o.Batched() || o.MaxFail == nil:
		return total
	case wave < atOnce || o.BatchWait > 0:
		return min(wave, atOnce)
	}
	return total // the waves have reached full width, and from here a slow host need not hold up the rest
}

func (r *jobRun) runBatches(ctx context.Context, groups [][]*roster.Host) {
	var failures atomic.Int64
	rollout, atOnce := r.job.Rollout, r.concurrency()
	tolerated, tooMany := rollout.limit(len(r.targets))
	for i, batch := range rollout.split(groups, len(r.targets), atOnce) {
		stopped := failures.Load() > tolerated
		if i > 0 && !stopped {
			r.pause(ctx, rollout.BatchWait)
		}
		queues := !rollout.Batched() && len(batch) > atOnce
		r.forEach(batch, func(host *roster.Host) {
			switch {
			case ctx.Err() != nil:
				r.observer.Done(skipped(host, "the run was interrupted"))
			case isUnlisted(host):
				failures.Add(1)
				r.observer.Done(Result{ID: host.ID, Status: Unreachable, Value: host.Err.Error(), Errors: []string{host.Err.Error()}})
			case stopped, queues && failures.Load() > tolerated:
				r.observer.Done(skipped(host, tooMany))
			default:
				result := r.runHost(ctx, host)
				if result.Failed() {
					failures.Add(1)
				}
				r.observer.Done(result)
			}
		})
	}
}

func (r *jobRun) pause(ctx context.Context, length time.Duration) {
	if length == 0 || ctx.Err() != nil {
		return
	}
	r.site.Log.Info(fmt.Sprintf("waiting %v before the next batch", length))
	_ = clock.Sleep(ctx, length) // after an interrupt, the next batch is skipped
}

func skipped(host *roster.Host, why string) Result {
	message := "not started: " + why
	return Result{ID: host.ID, Status: Skipped, Value: message, Errors: []string{message}}
}
