package controller

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/roster"
)

// Rollout says how to spread a job over time.
type Rollout struct {
	BatchSize *Amount
	BatchBy   string // a grain: hosts with the same value run together
	MaxFail   *Amount
}

// Amount is a number of hosts, or a percentage of the targets.
type Amount struct {
	number  float64
	percent bool
}

// ParseAmount reads "3" or "25%".
func ParseAmount(text string) (*Amount, error) {
	digits, percent := strings.CutSuffix(text, "%")
	number, err := strconv.ParseFloat(digits, 64)
	valid := number >= 0 && (percent && number <= 100 || !percent && number == math.Trunc(number) && number <= math.MaxInt32)
	if err != nil || !valid {
		return nil, fmt.Errorf("%q is neither a number of hosts nor a percentage", text)
	}
	return &Amount{number: number, percent: percent}, nil
}

// IsZero reports whether the amount is no hosts, however many there are.
func (a *Amount) IsZero() bool { return a.number == 0 }

func (a *Amount) of(total int) int {
	if a.percent {
		return int(a.number * float64(total) / 100)
	}
	return int(a.number)
}

func (o Rollout) batched() bool { return o.BatchSize != nil || o.BatchBy != "" }

func (o Rollout) tolerated(total int) int64 {
	if o.MaxFail == nil {
		return math.MaxInt64
	}
	return int64(o.MaxFail.of(total))
}

func (r *jobRun) batches(ctx context.Context) [][]*roster.Host {
	groups := [][]*roster.Host{r.targets}
	if r.job.Rollout.BatchBy != "" {
		groups = r.groupByGrain(ctx, r.job.Rollout.BatchBy)
	}
	if r.job.Rollout.BatchSize == nil {
		return groups
	}
	var batches [][]*roster.Host
	for _, group := range groups {
		batches = slices.AppendSeq(batches, slices.Chunk(group, max(1, r.job.Rollout.BatchSize.of(len(r.targets)))))
	}
	return batches
}

// groupByGrain orders the groups by their first id. A host without the grain
// could belong to any of them, so it runs alone, at the end.
func (r *jobRun) groupByGrain(ctx context.Context, path string) [][]*roster.Host {
	var values sync.Map
	r.forEach(r.targets, func(host *roster.Host) {
		if value, ok := r.grainOf(ctx, host, path); ok {
			values.Store(host, data.Str(value))
		}
	})
	var groups, strays [][]*roster.Host
	places := map[any]int{}
	for _, host := range r.targets {
		value, ok := values.Load(host)
		if !ok {
			r.site.Log.Warn("its grain "+path+" is unknown, so it runs in a batch of its own, after the others", "host", host.ID)
			strays = append(strays, []*roster.Host{host})
			continue
		}
		if _, known := places[value]; !known {
			places[value] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[value]] = append(groups[places[value]], host)
	}
	return append(groups, strays...)
}

// grainOf asks the host only if the roster does not say.
func (r *jobRun) grainOf(ctx context.Context, host *roster.Host, path string) (data.Value, bool) {
	if value, ok := nested.Get(host.Grains(), path, ":"); ok {
		return value, true
	}
	h := r.newHostRun(host)
	defer h.disconnect()
	target, err := h.connect(ctx)
	if err != nil {
		return nil, false
	}
	return nested.Get(target.Grains, path, ":")
}

// Shard is one of Count shares of the targets, counted from 1. The zero value is all of them.
type Shard struct{ Index, Count int }

// holds depends on the id alone, so that a host keeps its shard as others come and go.
func (s Shard) holds(id string) bool {
	if s.Count == 0 {
		return true
	}
	sum := sha256.Sum256([]byte(id))
	return binary.BigEndian.Uint64(sum[:])%uint64(s.Count) == uint64(s.Index-1)
}
