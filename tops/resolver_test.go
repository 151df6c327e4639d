package tops

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/site/topfile"
	"github.com/xssh/xssh/internal/test/sitetest"
)

func resolve(t *testing.T, archive string, target data.Target) (*assignments, error) {
	t.Helper()
	s := sitetest.New(t, archive)
	r, err := New(s)
	if err != nil {
		return nil, err
	}
	env := s.Env(target)
	env.Pillar = data.NewMap("team", "search")
	return r.resolve(t.Context(), env, "", topfile.Strict)
}

const threeEnvs = `
file_roots: {base: ['@ROOT@/salt'], qa: ['@ROOT@/qa'], live: ['@ROOT@/live'], topless: ['@ROOT@/none']}
-- salt/top.sls --
base: {'*': [b]}
qa: {'*': [qa-in-b]}
topless: {'*': [t-in-b]}
-- qa/top.sls --
qa: {'*': [q, qa-in-b]}
topless: {'*': [t-in-q]}
-- live/top.sls --
live: {'*': [l]}
`

func TestTopFiles(t *testing.T) {
	for _, test := range []struct{ name, saltenv, archive, want string }{
		{"merge", "", threeEnvs, "{'base': ['b'], 'qa': ['qa-in-b'], 'topless': ['t-in-b'], 'live': ['l']}"},
		{"pinned", "qa", threeEnvs, "{'qa': ['q', 'qa-in-b']}"},
		{"same", "", "top_file_merging_strategy: same\ndefault_top: qa" + threeEnvs, "{'base': ['b'], 'qa': ['q', 'qa-in-b'], 'live': ['l'], 'topless': ['t-in-q']}"},
		{"merge_all", "", "top_file_merging_strategy: merge_all\nenv_order: [qa, base]" + threeEnvs, "{'qa': ['q', 'qa-in-b'], 'topless': ['t-in-q', 't-in-b'], 'base': ['b']}"},
		{"state_top_saltenv", "", "state_top_saltenv: live" + threeEnvs, "{'live': ['l']}"},
		{"includes", "", `
-- salt/top.sls --
include: ['more.*', absent]
base: {'web*': [replaced], '*': ['{{ pillar.team }}']}
-- salt/more/a.sls --
base: {'web*': [included]}
`, "{'base': ['included', 'search']}"},
		{"options", "", `file_roots: {base: ['@ROOT@/salt'], qa: ['@ROOT@/salt']}
-- salt/top.sls --
base:
  'I@team:search': [a, {qa: other}, {nowhere: x}, {subfilter: {'db*': [no-db], 'web*': [sub]}}]
`, "{'base': ['a', 'sub'], 'qa': ['other']}"},
	} {
		t.Run(test.name, func(t *testing.T) {
			top, err := resolve(t, "-- master --\n"+test.archive, data.Target{ID: "web1", Saltenv: test.saltenv})
			if err != nil {
				t.Fatal(err)
			}
			if got := top.Matches().String(); got != test.want {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

const threeModules = `
master_tops:
  saltclass: {path: '@ROOT@/sc'}
  reclass: {inventory_base_uri: '@ROOT@/rc'}
  ext_nodes: "@ROOT@/enc 'one word'"
-- enc --
#!/bin/sh
echo "classes: {$1: , $2: , both: }"
-- rc/classes/none.yml --
-- rc/nodes/web1.yml --
applications: [rc, both]
-- sc/nodes/web1.yml --
{environment: qa, states: [sc]}
-- salt/top.sls --
base:
  '*': [file]
  'web*': [both]
`

func TestModulesMergeInLoadOrder(t *testing.T) {
	for setting, want := range map[string]string{
		"":                        "{'base': ['file', 'both', 'one word', 'web1', 'rc'], 'qa': ['sc']}",
		"master_tops_first: True": "{'base': ['one word', 'web1', 'both', 'rc', 'file'], 'qa': ['sc']}",
	} {
		top, err := resolve(t, "-- master --\n"+setting+threeModules, data.Target{ID: "web1"})
		if err != nil {
			t.Fatal(err)
		}
		if got := top.Matches().String(); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestExplainNamesEverySource(t *testing.T) {
	top, err := resolve(t, "-- master --"+threeModules, data.Target{ID: "web1"})
	if err != nil {
		t.Fatal(err)
	}
	const want = "[{'source': 'top.sls:3', 'target': 'web*'}, {'source': 'master_tops ext_nodes'}, {'source': 'master_tops reclass'}]"
	if got := data.Repr(top.Explain().Map("base").Get("both")); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFaults(t *testing.T) {
	classifier := func(script string) string {
		return "master_tops: {ext_nodes: '@ROOT@/enc'}\n-- enc --\n#!/bin/sh\n" + script
	}
	for _, test := range []struct{ archive, want string }{
		{classifier("echo 'classes: [a]'; echo down >&2; exit 3"), "enc exited with status 3: down"},
		{classifier("echo the database is down"), "the top module ext_nodes failed for web1: its output must be a map, not text"},
		{classifier("echo 'classes: a'"), "its classes must be a list or a map"},
		{classifier("echo 'classes: [[a]]'"), "bad item 1"},
		{"source_timeout: 0.05\n" + classifier("exec sleep 60"), "timed out after 50ms (the limit is source_timeout)"},
		{"source_timeout: soon\n" + classifier(""), "source_timeout must be a number"},
		{"master_tops: {recless: {}}", `the top module recless failed for web1: there is no such module`},
		{"master_tops: {reclass: {storage_type: yaml_git}}", `master:1: master_tops reclass: xssh does not support the storage_type "yaml_git"`},
		{"master_tops: {saltclass: {path: '@ROOT@/gone'}}", "the top module saltclass failed for web1"},
		{"top_file_merging_strategy: all", `master:1: there is no top_file_merging_strategy "all"`},
		{"-- salt/top.sls --\nbase:\n  '*': app", `top.sls:2: the target "*" must hold a list of SLS names, not text`},
		{"-- salt/top.sls --\nbase:\n  '*':\n    - app:", `top.sls:2: the target "*" has a colon after the SLS name "app"`},
		{"-- salt/top.sls --\nbase:\n  'a:b': [{match: grains}]", `top.sls:2: there is no matcher "grains"`},
		{"-- salt/top.sls --\nbase: {{ nobody }}", "top.sls:1"},
	} {
		top, err := resolve(t, "-- master --\n"+test.archive, data.Target{ID: "web1"})
		if top != nil || err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s\ngot %v, %v; want an error with %q", test.archive, top, err, test.want)
		}
	}
}
