package pillar_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/pillar"
	"github.com/xssh/xssh/tops"
)

const hostCount = 12

// generateTree writes a tree whose templates ask who the host is, and change all that they are given.
func generateTree(random *rand.Rand) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	target := func() string {
		return pick("h*", "h1*", "G@rack:1", "N@odd", "not N@odd", "E@h[2-5]$", "L@h0,h7", "I@a:*", "G@rack:2 or h3")
	}
	value := func() string {
		return pick("1", "[x, {{ grains.id }}]", "{k: {{ opts.id }}}", "{j: {{ salt['match.compound']('"+target()+"') }}}",
			"{{ salt['config.get']('id') }}", "{k: [{{ grains.rack }}]}", "{{ shared.seen | json }}", "{{ opts.trail | json }}", "{{ pillar | length }}")
	}
	var b strings.Builder
	fmt.Fprintf(&b, `-- master --
id: controller
trail: []
nodegroups: {odd: 'E@.*[13579]$'}
pillar_source_merging_strategy: %s
pillar_merge_lists: %s
ext_pillar_first: %s
master_tops_first: %s
master_tops: {reclass: {inventory_base_uri: '@ROOT@/rc'}, saltclass: {path: '@ROOT@/sc'}}
ext_pillar: [reclass: {inventory_base_uri: '@ROOT@/rc'}, saltclass: [path: '@ROOT@/sc'], stack: '@ROOT@/stack.cfg']
-- roster --
h1: {groups: [odd]}
h2: {groups: [odd]}
-- pillar/shared.yaml --
seen: []
-- stack.cfg --
core.yml
more.yml
-- core.yml --
stacked: {hosts: []}
-- more.yml --
{%% do stack.stacked.hosts.append(minion_id) %%}{%% do pillar.rc.hosts.append(minion_id) %%}{%% do pillar.sc.append(minion_id) %%}
-- rc/classes/c.yml --
exports: {rack: '${rack}'}
parameters: {rc: {hosts: []}, peers: '$[ if exports:rack == self:rack ]'}
-- sc/classes/c.yml --
{environment: base, pillars: {sc: []}, classes: [d]}
-- sc/classes/d.yml --
states: [rack{{ __grains__.rack }}]
`, pick("smart", "overwrite", "aggregate", "none"), pick("True", "False"), pick("True", "False"), pick("True", "False"))
	for host := range hostCount {
		fmt.Fprintf(&b, "-- rc/nodes/h%d.yml --\n{classes: [c], applications: [s%d], parameters: {rack: %d}}\n", host, random.IntN(5), host%3)
		fmt.Fprintf(&b, "-- sc/nodes/h%d.yml --\nclasses: [c]\n", host)
	}
	for _, root := range []string{"salt", "pillar"} {
		fmt.Fprintf(&b, "-- %s/top.sls --\nbase:\n  %s: [s0]\n", root, pick("'*'", "{{ grains.id }}"))
		for i := range 4 {
			fmt.Fprintf(&b, "  '%s or none%d': [s%d]\n", target(), i, random.IntN(5))
		}
	}
	for i := range 5 {
		fmt.Fprintf(&b, "-- pillar/s%d.sls --\n{%% import_yaml 'shared.yaml' as shared %%}\n", i)
		fmt.Fprintf(&b, "{%% do shared.seen.append(grains.id) %%}{%% do opts.trail.append(grains.id) %%}\n")
		fmt.Fprintf(&b, "include: [s%d]\n%s: %s\n%s: %s\n", random.IntN(5), pick("a", "b"), value(), pick("c", "d"), value())
	}
	return b.String()
}

// answers returns the pillar and top of some hosts, asked all at once.
func answers(t *testing.T, root string, hosts ...int) []string {
	t.Helper()
	compiler, err := pillar.Open(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	defer compiler.Close()
	resolver, err := tops.Open(t.Context(), root)
	if err != nil {
		t.Fatal(err)
	}
	defer resolver.Close()
	results := make([]string, len(hosts))
	var group sync.WaitGroup
	for i, host := range hosts {
		group.Go(func() {
			target := data.Target{ID: fmt.Sprint("h", host), Grains: data.NewMap("rack", host%3)}
			values, err := compiler.Compile(t.Context(), target, nil)
			if err != nil {
				t.Error(err)
				return
			}
			top, err := resolver.Resolve(t.Context(), target, values)
			if err != nil {
				t.Error(err)
				return
			}
			results[i] = fmt.Sprint(values, top)
		})
	}
	group.Wait()
	return results
}

func TestAHostHasOneAnswerHoweverItIsAsked(t *testing.T) {
	var all []int
	for host := range hostCount {
		all = append(all, host)
	}
	for seed := range uint64(12) {
		root := sitetest.Write(t, generateTree(rand.New(rand.NewPCG(seed, 3))))
		withMaster := answers(t, root, all...)
		if err := os.Rename(filepath.Join(root, "master"), filepath.Join(root, "minion")); err != nil {
			t.Fatal(err)
		}
		for host, among := range withMaster {
			if alone := answers(t, root, host)[0]; alone != among || strings.Contains(among, "controller") {
				t.Fatalf("seed %d, host %d:\namong many, with a master: %s\n        alone, masterless: %s", seed, host, among, alone)
			}
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	compiler, err := pillar.Open(b.Context(), sitetest.Write(b, generateTree(rand.New(rand.NewPCG(1, 3)))))
	if err != nil {
		b.Fatal(err)
	}
	defer compiler.Close()
	b.ReportAllocs()
	for b.Loop() {
		if _, err := compiler.Compile(b.Context(), data.Target{ID: "h1", Grains: data.NewMap("rack", 1)}, nil); err != nil {
			b.Fatal(err)
		}
	}
}
