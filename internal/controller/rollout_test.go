package controller

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/internal/test/testkit"
	"github.com/xssh/xssh/roster"
)

func TestAmountsOfFifteenHosts(t *testing.T) {
	const refused = -1
	for text, want := range map[string]int{
		"3": 3, "0": 0, "20%": 3, "19%": 2, "100%": 15, "101%": refused, "1.5": refused, "-1": refused, "NaN": refused, "": refused,
	} {
		got := refused
		if amount, err := ParseAmount(text); err == nil {
			got = amount.of(15)
		}
		if got != want {
			t.Errorf("%q is %d hosts, not %d", text, got, want)
		}
	}
}

// Controllers of different versions may share one run, so a host's shard must never move.
func TestAHostsShardIsFixed(t *testing.T) {
	got := map[string][]int{}
	for _, id := range []string{"web1", "web2", "db1"} {
		for index := 1; index <= 7; index++ {
			if (Shard{index, 7}).Holds(id) {
				got[id] = append(got[id], index)
			}
		}
	}
	if diff := cmp.Diff(map[string][]int{"web1": {3}, "web2": {1}, "db1": {7}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBatchesOfTwentyHosts(t *testing.T) {
	sizes := func(text string) []Amount { return testkit.Must(ParseBatchSizes(text)) }
	none, hosts := new(Amount), make([]*roster.Host, 20)
	for name, c := range map[string]struct {
		rollout Rollout
		first   int // hosts in the first group, if there are two
		atOnce  int
		want    []int
	}{
		"all at once":           {Rollout{}, 0, 128, []int{20}},
		"the last size repeats": {Rollout{BatchSizes: sizes("1,10%, 35%")}, 0, 128, []int{1, 2, 7, 7, 3}},
		"at least one host":     {Rollout{BatchSizes: sizes("1%,100%")}, 0, 128, []int{1, 19}},
		"sizes across groups":   {Rollout{BatchSizes: sizes("1,50%"), BatchBy: Grouping{Grain: "g"}}, 4, 128, []int{1, 3, 10, 6}},
		"groups need no waves":  {Rollout{MaxFail: none, BatchBy: Grouping{Grain: "g"}}, 4, 128, []int{4, 16}},
		"waves":                 {Rollout{MaxFail: none}, 0, 128, []int{1, 2, 4, 8, 5}},
		"waves at full width":   {Rollout{MaxFail: none}, 0, 4, []int{1, 2, 17}},
		"waves with pauses":     {Rollout{MaxFail: none, BatchWait: 1}, 0, 6, []int{1, 2, 4, 6, 6, 1}},
	} {
		var got []int
		for _, batch := range c.rollout.split([][]*roster.Host{hosts[:c.first], hosts[c.first:]}, len(hosts), c.atOnce) {
			got = append(got, len(batch))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestOneHostsTimeoutSparesTheWorkThatOthersUse(t *testing.T) {
	r := &jobRun{job: Job{Rollout: Rollout{Timeout: time.Hour}}}
	job, interrupt := context.WithCancel(t.Context())
	host, timeOut := context.WithCancelCause(context.WithValue(job, jobContextKey{}, job))
	shared := make(chan context.Context, 1)
	err := r.forOthersToo(host, func(ctx context.Context) {
		shared <- ctx
		timeOut(timeoutError{})
		<-ctx.Done()
	})
	work := <-shared
	if !errors.As(err, new(timeoutError)) || work.Err() != nil {
		t.Errorf("the host got %v, and the work %v", err, work.Err())
	}
	interrupt()
	<-work.Done()
}
