package reclass

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/test/sitetest"
)

func mustOpen(t testing.TB, options *data.Map) *Inventory {
	t.Helper()
	parsed, _, err := parseSettings(options, "")
	if err != nil {
		t.Fatal(err)
	}
	inv, err := open(parsed, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	return inv
}

func openArchive(t *testing.T, options, archive string) (*Inventory, string) {
	t.Helper()
	root := sitetest.Write(t, archive)
	parsed, err := yamlio.Load("options", strings.ReplaceAll("{inventory_base_uri: '@ROOT@', "+options+"}", "@ROOT@", root), yamlio.Salt)
	if err != nil {
		t.Fatal(err)
	}
	return mustOpen(t, parsed.(*data.Map)), root
}

// outcome returns the parameter "x" of node n, or the error.
func outcome(t *testing.T, options, archive string) string {
	t.Helper()
	inv, root := openArchive(t, options, archive)
	node, err := inv.Node("n")
	if err != nil {
		return strings.ReplaceAll(err.Error(), root+"/", "")
	}
	return data.Repr(node.Parameters.Get("x"))
}

func TestParameters(t *testing.T) {
	for _, test := range []struct{ options, class, node, want string }{
		{"", "{x: [a], 1: b}", "{x: [a, '${1}']}", "['a', 'a', 'b']"},
		{"", "{x: {a: 1}}", "{~x: {b: 2}}", "{'b': 2}"},
		{"", "{=x: 1}", "{x: 2}", "nodes/n.yml:2: x is a constant, set at classes/c.yml:1, and cannot be changed"},
		{"strict_constant_parameters: false", "{=x: 1}", "{x: 2}", "1"},
		{"", "{x: {a: 1}}", "{x: ~}", "nodes/n.yml:2: x: cannot merge null over a map from classes/c.yml:1; put ~ before the key to replace it, or set allow_none_override"},
		{"allow_list_over_scalar: true", "{x: 1}", "{x: [2]}", "[1, 2]"},
		{"", "{x: '${gone}'}", "{x: 2}", "2"},
		{"", "{x: '${gone}'}", "{x: [2]}", "classes/c.yml:1: ${gone} refers to no parameter"},
		{"", "{x: '${a}', y: '${b}'}", "{z: '${x}'}", "classes/c.yml:1: ${a} refers to no parameter\nclasses/c.yml:1: ${b} refers to no parameter"},
		{"", "{a: {p: '${x:q}'}, x: '${a}'}", "{x: {q: 1}}", "{'p': 1, 'q': 1}"},
		{"", "{a: [{k: 1}, {k: 2}]}", "{x: '${a:1:k} ${a}'}", `"2 [{'k': 1}, {'k': 2}]"`},
		{"", "{a: 1}", `{x: '\${a} \\${a} \$[b] $5 {}'}`, `'${a} \\1 $[b] $5 {}'`},
		{"", "{}", "{x: '${a'}", `nodes/n.yml:2: a ${ lacks its }; write \${ to keep it as text`},
		{"", "{a: '${b}', b: 'to ${x}'}", "{x: '${a}'}", "nodes/n.yml:2: references form a loop: a -> b -> x -> a"},
		{"", "{}", "{x: {y: '${x}'}}", "nodes/n.yml:2: references form a loop: x -> x:y -> x"},
		{"reference_sentinels: ['<<', '>>'], delimiter: /", "{a: {b: 1}}", "{x: '<<a/b>> ${c}'}", "'1 ${c}'"},
	} {
		archive := "-- classes/c.yml --\nparameters: " + test.class + "\n-- nodes/n.yml --\nclasses: [c]\nparameters: " + test.node
		if got := outcome(t, test.options, archive); got != test.want {
			t.Errorf("%s under %s:\n got %s\nwant %s", test.class, test.node, got, test.want)
		}
	}
}

func TestMapsThatMergeThemselvesAreALoop(t *testing.T) {
	got := outcome(t, "", "-- classes/c.yml --\nparameters: {x: {k: '${x}'}, y: {k: '${y}'}}\n"+
		"-- nodes/n.yml --\nclasses: [c]\nparameters: {x: {k: '${y}'}, y: {k: '${x}'}}")
	if !strings.Contains(got, "references form a loop: x -> x:k") {
		t.Error(got)
	}
}

func TestClasses(t *testing.T) {
	const classes = `
-- classes/a.yml --
classes: [b]
-- classes/b/init.yml --
classes: [a]
-- classes/pick.yml --
parameters: {db: pg}
-- classes/store.yml --
classes: ['db.${db}']
-- classes/db/pg.yml --
parameters: {x: postgres}
-- classes/.git/pick.yml --
-- qa/store.yml --
parameters: {x: qa}
`
	const mixed = `storage_type: mixed, nodes_uri: {storage_type: yaml_fs, uri: '@ROOT@/nodes'},
classes_uri: {storage_type: yaml_fs, uri: '@ROOT@/classes', env_overrides: [qa: {uri: '@ROOT@/qa'}]}`
	for _, test := range []struct{ options, node, want string }{
		{"", "classes: [a]", "classes/b/init.yml:1: classes form a loop: a -> b -> a"},
		{"", "classes: [pick, store]", "'postgres'"},
		{"", "classes: [store, pick]", "classes/store.yml:1: ${db} refers to no parameter; the class name db.${db} sees only the classes before it"},
		{"scalar_parameters: db", "{classes: [store], parameters: {db: pg}}", "'postgres'"},
		{"", "classes: [gone]", "nodes/rack/n.yml:1: there is no class gone"},
		{"ignore_class_notfound: true", "classes: [gone, db.pg]", "'postgres'"},
		{"ignore_class_notfound: true, ignore_class_notfound_regexp: 'x.*'", "classes: [gone]", "nodes/rack/n.yml:1: there is no class gone"},
		{`class_mappings_match_path: true, class_mappings: ['rack/* pick', '/(r)ack\/n/ sto\\1e']`, "", "'postgres'"},
		{"compose_node_name: true", "", "there is no node n in nodes"},
		{"", "parameters: [x]", "nodes/rack/n.yml:1: parameters must be a map, not a list"},
		{mixed, "{environment: qa, classes: [store]}", "'qa'"},
	} {
		if got := outcome(t, test.options, classes+"-- nodes/rack/n.yml --\n"+test.node); got != test.want {
			t.Errorf("%s with %s:\n got %s\nwant %s", test.node, test.options, got, test.want)
		}
	}
}

func TestQueries(t *testing.T) {
	const others = `
-- classes/member.yml --
exports: {net: {ip: '${ip}', bad: '${bad}'}, pool: '${pool}'}
parameters: {peers: '$[ if exports:pool == self:pool ]'}
-- nodes/a.yml --
{classes: [member], parameters: {ip: 1, pool: blue, bad: 0}}
-- nodes/b.yml --
{classes: [member], parameters: {ip: 2, pool: green}}
-- nodes/c.yml --
{classes: [member], environment: qa, parameters: {ip: 3, pool: blue, bad: 0}}
-- nodes/n.yml --
parameters:
  mine: blue
  x: `
	for query, want := range map[string]string{
		"$[ exports:net:ip ]": "{'a': 1, 'b': 2}",
		"$[ +AllEnvs exports:net:ip if exports:pool == self:mine ]":                   "{'a': 1, 'c': 3}",
		"$[ if exports:pool != blue ]":                                                "['b']",
		"$[ if exports:pool == blue or exports:net:ip == 2 and exports:net:ip != 1 ]": "['b']",
		"$[ +IgnoreErrors exports:net ]":                                              "{'a': {'ip': 1, 'bad': 0}, 'b': {'ip': 2}}",
		"$[ exports:net ]":                                                            `nodes/n.yml:3: the query "exports:net": the node b: classes/member.yml:1: ${bad} refers to no parameter`,
		"$[ if 1 == 1 ]":                                                              `nodes/n.yml:3: the query "if 1 == 1": each test must compare one export with a value or with self`,
	} {
		if got := outcome(t, "", others+query); got != want {
			t.Errorf("%s:\n got %s\nwant %s", query, got, want)
		}
	}
}

func TestNodeOverSeesThePillar(t *testing.T) {
	inv, _ := openArchive(t, "propagate_pillar_data_to_reclass: true", "-- classes/c.yml --\n-- nodes/n.yml --\n{applications: [a], parameters: {x: '${team}'}}")
	if node, err := inv.NodeOver("n", data.NewMap("team", "search")); err != nil || node.Parameters.Get("x") != "search" {
		t.Errorf("got %v, %v", node, err)
	}
	if _, err := inv.NodeOver("n", nil); err == nil {
		t.Error("a reference that the pillar lacks was accepted")
	}
	if node, err := inv.Node("n"); err != nil || !cmp.Equal(node.Applications, []string{"a"}) {
		t.Errorf("got %v, %v", node, err)
	}
}

func TestEqualSettingsShareOneEvaluation(t *testing.T) {
	s := sitetest.New(t, "-- salt/classes/c.yml --\nparameters: {x: {y: 1}}\n-- salt/nodes/n.yml --\nclasses: [c]")
	var nodes []*Node
	for _, given := range []data.Value{nil, data.NewMap("storage_type", "yaml_fs", "inventory_base_uri", s.Config.Dir+"/salt/")} {
		inv, err := ForSite(s, given)
		if err != nil {
			t.Fatal(err)
		}
		node, err := inv.Node("n")
		if err != nil {
			t.Fatal(err)
		}
		nodes = append(nodes, node)
	}
	nodes[0].Pillar().Map("x").Set("y", 2)
	if nodes[0] != nodes[1] || nodes[1].Parameters.Map("x").Get("y") != int64(1) {
		t.Errorf("got %v and %v", nodes[0], nodes[1])
	}
}
