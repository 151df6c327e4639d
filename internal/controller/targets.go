package controller

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/roster"
)

// selectTargets returns the job's hosts. Those of a comparison include the ones that have left the roster.
func (r *jobRun) selectTargets(ctx context.Context) ([]*roster.Host, error) {
	if r.function.Is(module.ComparesCommit) {
		var a diffArgs
		_, _ = arg.Bind(&a, r.job.Args) // the job has been checked
		if err := r.compareWith(ctx, a.Revision); err != nil {
			return nil, err
		}
	}
	switch {
	case r.job.Hosts != nil:
		return slices.Clone(r.job.Hosts), nil
	case r.compared == nil:
		return roster.Select(ctx, r.Roster, r.job.Target, r.job.Offline)
	}
	var left []*roster.Host
	if then := r.compared.then; then != nil && !r.site.Config.Masterless {
		matched, _ := roster.Match(then.Roster, r.job.Target) // the commit may lack the group that is named
		left = slices.DeleteFunc(matched, func(host *roster.Host) bool { return !r.hasLeft(host) })
	}
	if staying, _ := roster.Match(r.Roster, r.job.Target); len(left) > 0 && len(staying) == 0 {
		return left, nil
	}
	hosts, err := roster.Select(ctx, r.Roster, r.job.Target, r.job.Offline)
	hosts = slices.DeleteFunc(hosts, func(host *roster.Host) bool { return slices.Contains(left, r.compared.hostsThen[host.ID]) })
	hosts = append(hosts, left...)
	slices.SortFunc(hosts, func(a, b *roster.Host) int { return strings.Compare(a.ID, b.ID) })
	return hosts, err
}

// narrow returns those of the matching hosts that are to run, in their order.
func (j Job) narrow(hosts []*roster.Host) []*roster.Host {
	hosts = slices.DeleteFunc(hosts, func(host *roster.Host) bool {
		return !j.Shard.Holds(host.ID) || j.Rollout.Only != nil && !j.Rollout.Only(host.ID)
	})
	if j.Rollout.Subset == 0 {
		return hosts
	}
	// A mistyped id is no candidate, and must fail every time.
	candidates := slices.DeleteFunc(slices.Clone(hosts), isUnlisted)
	spared := map[*roster.Host]bool{}
	for _, i := range rand.Perm(len(candidates))[min(j.Rollout.Subset, len(candidates)):] {
		spared[candidates[i]] = true
	}
	return slices.DeleteFunc(hosts, func(host *roster.Host) bool { return spared[host] })
}

// isUnlisted reports whether a host is only an id that no roster has.
func isUnlisted(host *roster.Host) bool { return host.Err != nil && host.Sources == nil }

// Shard is one of Count shares of the targets, counted from 1. The zero value is all of them.
type Shard struct{ Index, Count int }

// Holds depends on the id alone, so that a host keeps its shard as others come and go.
func (s Shard) Holds(id string) bool {
	if s.Count == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(id))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index-1)
}
