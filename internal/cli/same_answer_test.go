package cli

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var generatedIDs = []string{"web1", "web2", "web3", "db1", "db2", "edge1"}

// generateTree makes a tree whose templates read the target and change all that they can reach.
func generateTree(random *rand.Rand) map[string]string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	target := func() string {
		return pick("*", "web*", "E@db\\d", "L@web1,edge1", "N@front", "N@odd", "* and not N@odd", "G@kernel:* and not db2", "G@id:*1")
	}
	expression := func() string {
		return pick("grains.id", "opts.id", "salt['config.get']('id')", "saltenv", "salt['match.compound']('N@front')", "salt['match.glob']('*2')",
			"salt['match.filter_by']({'web*': 1, 'default': 2})", "shared.seen", "opts.nodegroups.keys() | list", "salt['grains.get']('kernel')")
	}
	files := map[string]string{
		"config": fmt.Sprintf(`
nodegroups: {odd: 'E@.*[13]'}
ext_inventory: [yaml: @DIR@/inventory]
master_tops: {ext_nodes: @DIR@/classify, reclass: {inventory_base_uri: @DIR@/inv}}
ext_pillar: [cmd_yaml: 'echo "app: {ext: %%s}"', reclass: {inventory_base_uri: @DIR@/inv}]
master_tops_first: %s
ext_pillar_first: %s
pillar_merge_lists: %s
pillar_source_merging_strategy: %s`, pick("True", "False"), pick("True", "False"), pick("True", "False"), pick("smart", "recurse", "overwrite")),
		"inventory":            "groups: {front: [web1, web2, edge1]}",
		"classify":             "#!/bin/sh\necho \"classes: [enc.$1, s0]\"\n",
		"inv/classes/base.yml": "applications: [rc]\nparameters: {app: {name: '${_reclass_:name:short}', tags: [base]}}",
		"pillar/shared.yaml":   "seen: []",
		"pillar/top.sls":       "base:\n",
		"salt/top.sls":         "base:\n  'I@app:k0:*': [by-pillar]\n",
	}
	for _, id := range generatedIDs {
		files["roster"] += id + ": {user: root}\n"
		files["inv/nodes/"+id+".yml"] = fmt.Sprintf("classes: [base]\nparameters: {app: {tags: [%s]}}", id)
	}
	for i := range 6 {
		spaces := strings.Repeat(" ", i) // keeps repeated targets apart
		files["pillar/top.sls"] += fmt.Sprintf("  '%s%s': [p%d]\n", target(), spaces, i)
		files["salt/top.sls"] += fmt.Sprintf("  '%s%s': [s%d, t{{ %s | string | length }}]\n", target(), spaces, i, pick("grains.id", "pillar.app"))
		files[fmt.Sprintf("pillar/p%d.sls", i)] = fmt.Sprintf(`
{%% import_yaml 'shared.yaml' as shared %%}{%% do shared.seen.append(grains.id) %%}{%% do opts.nodegroups.update({grains.id: 'x'}) %%}
include: [%s]
app: {k%d: {{ (%s) | json }}, tags: [{{ (%s) | json }}]}`, pick("", "plain"), random.IntN(3), expression(), expression())
	}
	files["pillar/plain.sls"] = "app: {tags: [plain], k1: {deep: [1]}}"
	return files
}

// CI also runs this under the race detector.
func TestOneAnswerHoweverItIsAsked(t *testing.T) {
	for seed := range uint64(8) {
		f := newFleet(t, generateTree(rand.New(rand.NewPCG(seed, 0))))
		for _, function := range []string{"pillar.items", "state.show_top"} {
			together := f.results(exitOK, "*", function)
			if len(together) != len(generatedIDs) || together["web1"] == together["db2"] {
				t.Fatalf("seed %d: %s tells the hosts apart badly: %v", seed, function, together)
			}
			for _, id := range generatedIDs {
				got := []string{f.results(exitOK, id, function)[id], f.results(exitOK, "--local", "--id", id, function)["local"]}
				if diff := cmp.Diff([]string{together[id], together[id]}, got); diff != "" {
					t.Errorf("seed %d: %s of %s, among many and then alone and masterless:\n%s", seed, function, id, diff)
				}
			}
		}
	}
}

func TestHundredsOfHostsEachSeeOnlyThemselves(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":            "{% for i in range(300) %}\nh{{ i }}: {grains: {tags: []}}\n{% endfor %}",
		"pillar/top.sls":    "base: {'*': [who]}",
		"pillar/list.jinja": "{% set ids = [] %}",
		"pillar/who.sls": `{% from 'list.jinja' import ids %}{% do ids.append(opts.id) %}{% do grains.tags.append(grains.id) %}
who: {{ ids + grains.tags + [salt['config.get']('id'), salt['match.glob'](grains.id)] }}`,
	})
	results := f.results(exitOK, "--offline", "--max-procs=300", "*", "pillar.get", "who")
	for i := range 300 {
		if id := fmt.Sprint("h", i); results[id] != fmt.Sprintf(`[%q, %[1]q, %[1]q, true]`, id) {
			t.Errorf("%s sees %s", id, results[id])
		}
	}
}

func TestATemplateReadsAnotherPillarenv(t *testing.T) {
	f := newFleet(t, map[string]string{
		"roster":         "web1: {user: root}",
		"pillar/top.sls": "base: {'*': [where]}", "pillar/where.sls": "where: base",
		"qa/top.sls": "qa: {'*': [where]}", "qa/where.sls": "where: qa-{{ grains.id }}",
		"master.d/envs.conf": "pillar_roots: {base: [@DIR@/pillar], qa: [@DIR@/qa]}",
		"salt/app.sls":       "{{ pillar.where }}+{{ salt['pillar.get']('where', pillarenv='qa') }}: test.nop",
	})
	wantParts(t, f.results(exitOK, "--offline", "web1", "state.show_sls", "app", "pillarenv=base")["web1"], "base+qa-web1")
}
