package controller

import (
	"testing"

	"github.com/google/go-cmp/cmp"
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
			if (Shard{index, 7}).holds(id) {
				got[id] = append(got[id], index)
			}
		}
	}
	if diff := cmp.Diff(map[string][]int{"web1": {3}, "web2": {1}, "db1": {7}}, got); diff != "" {
		t.Error(diff)
	}
}
