package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
)

// rolloutFlags is the flags that make a controller.Rollout.
type rolloutFlags struct {
	batchSize, batchBy, batchWait   arg.Opt[string]
	maxFail, subset, retry, timeout arg.Opt[string]
}

func (f *rolloutFlags) rollout() (r controller.Rollout, err error) {
	if err := errors.Join(
		parseFlag("batch-size", f.batchSize, &r.BatchSizes, controller.ParseBatchSizes),
		parseFlag("batch-by", f.batchBy, &r.BatchBy, controller.ParseGrouping),
		parseFlag("batch-wait", f.batchWait, &r.BatchWait, parseSeconds),
		parseFlag("max-fail", f.maxFail, &r.MaxFail, controller.ParseAmount),
		parseFlag("subset", f.subset, &r.Subset, parseCount),
		parseFlag("retry", f.retry, &r.Only, unfinishedIn),
		parseFlag("timeout", f.timeout, &r.Timeout, parseSeconds),
	); err != nil {
		return r, err
	}
	switch {
	case f.timeout.Set && r.Timeout == 0:
		return r, errors.New("--timeout must be more than 0")
	case f.batchWait.Set && !r.Batched() && r.MaxFail == nil:
		return r, errors.New("--batch-wait needs --batch-size, --batch-by or --max-fail")
	}
	return r, nil
}

func parseFlag[T any](name string, text arg.Opt[string], into *T, parse func(string) (T, error)) (err error) {
	if !text.Set {
		return nil
	}
	if *into, err = parse(text.Value); err != nil {
		return fmt.Errorf("--%s: %w", name, err)
	}
	return nil
}

func parseSeconds(text string) (time.Duration, error) {
	seconds, err := strconv.ParseFloat(text, 64)
	if valid := seconds >= 0 && seconds <= math.MaxInt32; err != nil || !valid {
		return 0, fmt.Errorf("%q is not a number of seconds", text)
	}
	return time.Duration(math.Round(seconds * float64(time.Second))), nil
}

func parseCount(text string) (int, error) {
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return 0, fmt.Errorf("%q is not a number of hosts from 1 up", text)
	}
	return count, nil
}

// unfinishedIn returns which hosts a report leaves to do. Those of a shard that gave no report are among them.
func unfinishedIn(path string) (func(id string) bool, error) {
	run, err := report.Read(path)
	if err != nil {
		return nil, err
	}
	unfinished := func(id string) bool {
		if host := run.Hosts[id]; host != nil && host.Status != controller.NotTargeted {
			return host.Status != controller.OK && host.Status != controller.Changed
		}
		return slices.ContainsFunc(run.MissingShards, func(index int) bool {
			return controller.Shard{Index: index, Count: run.Shard.Count}.Holds(id)
		})
	}
	if run.StepsFailed && !slices.ContainsFunc(run.Targets(), unfinished) {
		return nil, fmt.Errorf("%s is of an orchestration that failed on none of its hosts; run the orchestration again", path)
	}
	return unfinished, nil
}
