package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/internal/controller"
)

// Merge joins the reports of one run's shards. The result names each shard that is
// missing. Reports of different runs, and a shard or a host that is there twice, are refused.
func Merge(runs ...*Run) (*Run, error) {
	if len(runs) == 0 {
		return nil, errors.New("there are no reports to merge")
	}
	first := runs[0]
	merged := &Run{
		Function: first.Function, Target: first.Target, Test: first.Test,
		Started: first.Started, Shard: Shard{Count: first.Shard.Count}, Hosts: map[string]*Host{},
	}
	var ended time.Time
	seen, ranIn := map[int]bool{}, map[string]int{}
	for i, r := range runs {
		switch {
		case r.Shard.Index == 0:
			return nil, fmt.Errorf("report %d of %d is not from a run with --shard", i+1, len(runs))
		case r.job() != first.job():
			return nil, fmt.Errorf("the reports are of different runs: the first is of %s, and number %d is of %s", first.job(), i+1, r.job())
		case r.Selection.Set && merged.Selection.Set && r.Selection != merged.Selection:
			return nil, fmt.Errorf("the reports are of different states: number %d ran %q, and an earlier one %q", i+1, r.command(), merged.command())
		case seen[r.Shard.Index]:
			return nil, fmt.Errorf("shard %d/%d is given twice", r.Shard.Index, r.Shard.Count)
		}
		seen[r.Shard.Index] = true
		if r.Selection.Set {
			merged.Selection = r.Selection
		}
		merged.User, merged.Controller = withName(merged.User, r.User), withName(merged.Controller, r.Controller)
		merged.addCommits(r.Commits)
		if err := merged.addHosts(r, ranIn); err != nil {
			return nil, err
		}
		if r.Started.Before(merged.Started) {
			merged.Started = r.Started
		}
		if end := r.Started.Add(r.Duration); end.After(ended) {
			ended = end
		}
	}
	merged.Duration = ended.Sub(merged.Started)
	for index := 1; index <= merged.Shard.Count; index++ {
		if !seen[index] {
			merged.MissingShards = append(merged.MissingShards, index)
		}
	}
	return merged, nil
}

// withName adds a name to a list with commas, unless it is there.
func withName(names, name string) string {
	if name == "" || slices.Contains(strings.Split(names, ", "), name) {
		return names
	}
	return strings.TrimPrefix(names+", "+name, ", ")
}

// job is what all shards of a run have in common.
func (r *Run) job() string {
	return fmt.Sprintf("%q on %q with test=%t in %d shards", r.Function, r.Target, r.Test, r.Shard.Count)
}

func (r *Run) command() string { return strings.TrimSpace(r.Function + " " + r.Selection.Value) }

func (r *Run) addHosts(shard *Run, ranIn map[string]int) error {
	for _, id := range shard.ids() {
		h := shard.Hosts[id]
		if h.Status != controller.NotTargeted {
			if other, ok := ranIn[id]; ok {
				return fmt.Errorf("the host %q ran in both shard %d and shard %d", id, other, shard.Shard.Index)
			}
			ranIn[id] = shard.Shard.Index
		} else if r.Hosts[id] != nil {
			continue
		}
		r.Hosts[id] = h
	}
	return nil
}
