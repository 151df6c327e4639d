package pillar

import (
	"testing"

	"github.com/xssh/xssh/data"
)

func TestCommands(t *testing.T) {
	const both = `
ext_pillar:
  - cmd_yaml: "echo 'who: yaml' | cat; echo id: %s"
  - cmd_json: >
      echo '{"who": "json", "pipe": "|"}'` + topA + `-- pillar/a.sls --
{who: tree, seen: {{ pillar.get('id', 'nothing') }}}
`
	runAll(t, []compileTest{
		{"over the tree", both, "{'who': 'json', 'seen': 'nothing', 'id': 'web1', 'pipe': '|'}"},
		{"first", "ext_pillar_first: True" + both, "{'who': 'tree', 'id': 'web1', 'pipe': '|', 'seen': 'web1'}"},
		{"excluded", "exclude_ext_pillar: [cmd_json]" + both, "{'who': 'yaml', 'seen': 'nothing', 'id': 'web1'}"},
		{"yamlex", "pillar_source_merging_strategy: aggregate\next_pillar: [cmd_yamlex: \"echo 'a: !aggregate 1'\", cmd_yamlex: \"echo 'a: !aggregate 2'\"]", "{'a': [1, 2]}"},
		{"silent", "ext_pillar: [cmd_yaml: 'true']", "{}"},
		{"fails", "ext_pillar: [cmd_yaml: 'echo a: 1; exit 4']", "error: the external pillar cmd_yaml failed for web1: /bin/sh exited with status 4"},
		{"prose", "ext_pillar: [cmd_yaml: echo sorry]", "error: its output must be a map, not text"},
		{"not JSON", "ext_pillar: [cmd_json: echo sorry]", "error: cmd_json failed for web1: its output:1"},
		{"hangs", "source_timeout: 0.05\next_pillar: [cmd_json: sleep 60]", "error: timed out after 50ms"},
		{"unknown", "ext_pillar: [consul: {}]", "error: the external pillar consul failed for web1: there is no such module"},
	})
}

func TestTheIDStaysText(t *testing.T) {
	const id = "a b;$(echo x)`echo y`'\"*"
	got := outcome(t, `
ext_pillar:
  - cmd_yaml: |
      printf '%b\n' 'ids:' '- |-' '  '%s '- |-' "  %s" '- |-' '  %s' '- |-' "  $(echo %s)" '- |-' "  \"$(echo '%s')"
`, data.Target{ID: id}, nil)
	if want := data.NewMap("ids", []string{id, id, id, id, `"` + id}).String(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestFileTreeAndNodegroups(t *testing.T) {
	const files = `
nodegroups: {fronts: 'web*', stores: 'db*'}
-- tree/nodegroups/fronts/motd --
fronts
-- tree/nodegroups/paid/plan --
gold
-- tree/nodegroups/stores/plan --
none
-- tree/hosts/web1/motd --
{{ 2 * 4 }}
-- tree/hosts/web1/tls/key.pem --
key
`
	runAll(t, []compileTest{
		{"plain", "ext_pillar: [file_tree: {root_dir: '@ROOT@/tree', keep_newline: ['tls/*']}]" + files, `{'motd': '{{ 2 * 4 }}', 'plan': 'gold', 'tls': {'key.pem': 'key\n'}}`},
		{"rendered", "ext_pillar: [file_tree: {root_dir: '@ROOT@/tree', template: True}]" + files, `{'motd': 8, 'plan': 'gold', 'tls': {'key.pem': 'key'}}`},
		{"no root", "ext_pillar: [file_tree: {root_dir: '@ROOT@/gone'}]", `error: root_dir "gone" is not a folder`},
		{"misspelt", "ext_pillar: [file_tree: {root_dir: /, templates: True}]", `error: "templates"`},
		{"groups", "ext_pillar: [nodegroups: ]" + files, "{'nodegroups': ['fronts', 'paid']}"},
	})
	if got := outcome(t, "ext_pillar: [file_tree: '@ROOT@/tree']"+files, data.Target{ID: "../hosts/web1"}, nil); got != "{}" {
		t.Errorf("an id reached another host's folder: %s", got)
	}
}

func TestStack(t *testing.T) {
	const files = `
-- s/north.cfg --
core.yml
# a comment
{{ minion_id }}/*.yml
absent.yml
-- s/macros.jinja --
{% set extra = 'imported' %}
-- s/core.yml --
{l: [a, b], first: {x: 1}, gone: {x: 1, y: 2}, whole: {x: 1}}
-- s/web1/.hidden.yml --
hidden: 1
-- s/web1/1.yml --
{% from 'macros.jinja' import extra %}
l: [{__: merge-first}, {{ extra }}, {{ __stack__['traverse'](stack, 'l:1') }}{{ undefined }}]
first: {__: merge-first, x: 2, y: {{ __salt__['grains.get']('site') | json }}}
gone: {__: remove, x: }
whole: {__: overwrite, y: {__: overwrite, z: 1}}
`
	runAll(t, []compileTest{
		{"selected", "ext_pillar: [stack: {'grains:site': {north: '@ROOT@/s/north.cfg', south: x}}]" + files,
			"{'l': ['imported', 'b', 'a', 'b'], 'first': {'x': 1, 'y': 'north'}, 'gone': {'y': 2}, 'whole': {'y': {'z': 1}}}"},
		{"bad strategy", "ext_pillar: [stack: '@ROOT@/s/north.cfg']" + files + "-- s/web1/2.yml --\nl: [__: append]", "error: s/web1/2.yml: l: there is no merging strategy 'append'"},
		{"bad YAML", "ext_pillar: [stack: '@ROOT@/s/north.cfg']" + files + "-- s/web1/2.yml --\n{% if 1 -%}\n\na: 1\na: 2\n{% endif %}", "error: s/web1/2.yml:4"},
		{"bad selector", "ext_pillar: [stack: {site: {}}]", "error: site must start with pillar:, grains: or opts:"},
	})
}

func TestSaltclass(t *testing.T) {
	const node = "ext_pillar: [saltclass: [path: '@ROOT@/sc']]\n-- sc/nodes/rack/web1.yml --\nclasses: [a, gone]\n"
	meta := func(classes string) string {
		return "{'__saltclass__': {'states': [], 'classes': " + classes + ", 'environment': '', 'nodename': 'web1'}, "
	}
	runAll(t, []compileTest{
		{"the child wins", node + `pillars: {own: node}
-- sc/classes/a/init.yml --
classes: ['a.*']
pillars: {m: {k: child}, more: [2], fresh: [^, 2], seen: {{ __pillar__.own }}}
-- sc/classes/a/b.yml --
pillars: {m: {k: parent}, more: [1], fresh: [1]}
`, meta("['a.b', 'a']") + "'m': {'k': 'child'}, 'more': [1, 2], 'fresh': [2], 'seen': 'node', 'own': 'node'}"},
		{"references", node + `pillars: {a: '${b}${b} ${HOME} \${b}', b: '<${c:d}>', c: {d: x}}`, meta("[]") + "'a': '<x><x> ${HOME} ${b}', 'b': '<x>', 'c': {'d': 'x'}}"},
		{"reference loop", node + "pillars: {a: '${b}', b: '${a}'}", "error: references form a loop: b -> a -> b"},
		{"reference to a map", node + "pillars: {a: '${b}', b: {}}", "error: ${b} refers to a map"},
		{"class loop", node + "-- sc/classes/a.yml --\nclasses: [b]\n-- sc/classes/b.yml --\nclasses: [a]", "error: sc/classes/b.yml:1: classes form a loop: a -> b -> a"},
		{"node twice", node + "-- sc/nodes/web1.yml --", "error: the node web1 is defined more than once"},
	})
}
