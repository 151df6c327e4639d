package pillar

import (
	"strings"
	"testing"

	"github.com/xssh/xssh/data"
	_ "github.com/xssh/xssh/internal/builtin" // the functions that templates call
	"github.com/xssh/xssh/internal/test/sitetest"
)

func web1() data.Target {
	return data.Target{ID: "web1", Groups: []string{"paid"}, Grains: data.NewMap("id", "web1", "site", "north")}
}

// outcome returns the pillar as Python prints it, or the error. The archive starts inside the master config.
func outcome(t *testing.T, archive string, target data.Target, override *data.Map) string {
	t.Helper()
	s := sitetest.New(t, "-- master --\n"+archive)
	c, err := New(s)
	var pillar *data.Map
	if err == nil {
		pillar, err = CompileIn(t.Context(), c, c.site.Env(target), override)
	}
	if err != nil {
		return "error: " + strings.ReplaceAll(err.Error(), s.Config.Dir+"/", "")
	}
	return pillar.String()
}

type compileTest struct{ name, archive, want string }

func runAll(t *testing.T, tests []compileTest) {
	t.Helper()
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := outcome(t, test.archive, web1(), nil)
			part, wantsError := strings.CutPrefix(test.want, "error: ")
			if got != test.want && (!wantsError || !strings.HasPrefix(got, "error: ") || !strings.Contains(got, part)) {
				t.Errorf("got  %s\nwant %s", got, test.want)
			}
		})
	}
}

const topA = "\n-- pillar/top.sls --\nbase: {'*': [a]}\n"

func TestTree(t *testing.T) {
	const includes = topA + `-- pillar/a/init.sls --
include: [.sibling, {user: {key: 'users:admin', defaults: {login: ada}}}]
who: a
-- pillar/a/sibling.sls --
{include: [.sibling], who: sibling, near: 1}
-- pillar/user.sls --
name: {{ login }}
`
	runAll(t, []compileTest{
		{"order", `
-- pillar/top.sls --
base:
  'N@paid': [{order: 2}, last, a]
  '*': [a, 'g.*']
  web1: [{ignore_missing: True}, absent]
-- pillar/a.sls --
{who: a, l: [1], m: {a: 1}}
-- pillar/g/1.sls --
{who: g, l: [2], m: {g: {{ sls }}}}
-- pillar/last.sls --
who: last
`, "{'who': 'last', 'l': [2], 'm': {'a': 1, 'g': 'g.1'}}"},
		{"includes", includes, "{'who': 'a', 'near': 1, 'users': {'admin': {'name': 'ada'}}}"},
		{"includes override", "pillar_includes_override_sls: True" + includes, "{'who': 'sibling', 'near': 1, 'users': {'admin': {'name': 'ada'}}}"},
		{"relative glob stays in its folder", topA + "-- pillar/a/init.sls --\ninclude: ['.*']\n-- pillar/a/x.sls --\nx: 1\n-- pillar/db1.sls --\nsecret: 1", "{'x': 1}"},
		{"anchors stay apart", "-- pillar/top.sls --\nbase: {'*': [a, b]}\n-- pillar/a.sls --\n{x: &d {k: 1}, y: *d}\n-- pillar/b.sls --\nx: {k: 2}", "{'x': {'k': 2}, 'y': {'k': 1}}"},
		{"static", "pillar: {a: 0, b: 0}" + topA + "-- pillar/a.sls --\na: 1", "{'a': 1, 'b': 0}"},
		{"all faults at once", "-- pillar/top.sls --\nbase:\n  '*': [gone, list]\n-- pillar/list.sls --\n- x",
			"error: top.sls:2: there is no pillar SLS \"gone\" in the environment base\npillar SLS list: list.sls must hold a map, not a list"},
		{"missing include", topA + "-- pillar/a.sls --\nx: 1\ninclude: [gone]", `error: a.sls:2: there is no pillar SLS "gone"`},
		{"bad include", topA + "-- pillar/a.sls --\ninclude: b", "error: a.sls:1: include must be a list, not text"},
		{"bad strategy", "pillar_source_merging_strategy: deep", `error: master:1: pillar_source_merging_strategy: there is no merging strategy "deep"`},
	})
}

func TestEnvironments(t *testing.T) {
	const archive = `
pillar_roots: {qa: ['@ROOT@/qa'], base: ['@ROOT@/pillar'], __env__: ['@ROOT@/branch/__env__']}` + topA + `-- pillar/a.sls --
{who: {{ saltenv }}, base: 1}
-- qa/top.sls --
qa: {'*': [a]}
-- qa/a.sls --
who: {{ saltenv }}
-- branch/fix/top.sls --
{{ saltenv }}: {'*': [a]}
-- branch/fix/a.sls --
who: {{ opts.pillarenv }}
`
	for _, test := range []struct{ setting, pillarenv, want string }{
		{"", "", "{'who': 'qa', 'base': 1}"},
		{"env_order: [qa]", "", "{'who': 'base', 'base': 1}"},
		{"pillar_source_merging_strategy: none", "", "{'who': 'base', 'base': 1}"},
		{"", "qa", "{'who': 'qa'}"},
		{"", "fix", "{'who': 'fix'}"},
	} {
		if got := outcome(t, test.setting+archive, data.Target{ID: "web1", Pillarenv: test.pillarenv}, nil); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestPillarOptsLeavesOutLogins(t *testing.T) {
	got := outcome(t, "{pillar_opts: True, mine: kept, ssh_passwd: hunter2, roster_defaults: {passwd: hunter2}, file_roots: {}, pillar_roots: {}}", web1(), nil)
	if !strings.Contains(got, "'mine': 'kept'") || strings.Contains(got, "hunter2") {
		t.Error(got)
	}
}

func TestExplain(t *testing.T) {
	s := sitetest.New(t, `
-- master --
ext_pillar:
  - reclass: {inventory_base_uri: '@ROOT@/rc'}
  - cmd_json: echo '{"other":1}'
-- pillar/top.sls --
base: {'*': [a, b]}
-- pillar/a.sls --
include: [{inner: {key: app}}]
{% if true %}
app:
  port: 2
{% endif %}
-- pillar/inner.sls --
port: 1
-- pillar/b.sls --
app: off
-- rc/classes/c.yml --
parameters:
  app:
    port: ${base}
-- rc/nodes/web1.yml --
{classes: [c], parameters: {base: 3}}
`)
	c, err := New(s)
	if err != nil {
		t.Fatal(err)
	}
	explanation, err := Explain(t.Context(), c, c.site.Env(web1()), data.NewMap("app", data.NewMap("port", 4)), "app:port", "")
	if err != nil {
		t.Fatal(err)
	}
	const want = "{'value': 4, 'found': True, 'sources': [{'source': 'inner.sls:1', 'value': 1}, {'source': 'a.sls:4', 'value': 2}, " +
		"{'source': 'b.sls:1', 'removed': True}, {'source': 'rc/classes/c.yml:3', 'value': '${base}'}, " +
		"{'source': 'ext_pillar reclass', 'value': 3}, {'source': 'pillar=', 'value': 4}]}"
	if got := strings.ReplaceAll(explanation.String(), s.Config.Dir+"/", ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
