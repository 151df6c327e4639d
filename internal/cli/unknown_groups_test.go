package cli

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

func TestATargetPicksABrokenNodeThatItMayMean(t *testing.T) {
	f := newFleet(t, map[string]string{
		"config":              "ext_inventory: [reclass: {inventory_base_uri: @DIR@/inv}]",
		"roster":              "",
		"inv/classes/web.yml": "",
		"inv/nodes/web1.yml":  "classes: [web]",
		"inv/nodes/lost.yml":  "classes: [missing]",
		"inv/nodes/gap.yml":   "parameters: {a: '${b}'}", // broken too, but certainly in no group
	})
	for _, test := range []struct {
		flag, target string
		status       int
		want         string
	}{
		{"-N", "web", exitFailed, "lost web1"},
		{"-C", "N@web or G@role:web", exitFailed, "lost web1"},
		{"-C", "N@web and web*", exitOK, "web1"},
	} {
		results := f.results(test.status, test.flag, test.target, "inventory.show")
		if got := strings.Join(slices.Sorted(maps.Keys(results)), " "); got != test.want {
			t.Errorf("%s picks %s, not %s", test.target, got, test.want)
		}
	}
}

func TestABrokenRosterFailsAMasterlessTopThatAsksForAGroup(t *testing.T) {
	f := newFleet(t, map[string]string{"roster": "web1: {groups: [web]", "salt/top.sls": "base: {'N@web': [nginx]}"})
	wantParts(t, f.results(exitFailed, "--local", "--id", "web1", "state.show_top")["local"], "top.sls:1", "the roster's groups are unknown")
	f.results(exitOK, "--local", "--id", "web1", "pillar.items")
}
