package reclass

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/heapfloor"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// reference returns what reclass itself makes of an inventory.
func reference(t testing.TB, options *data.Map, mode string) *data.Map {
	t.Helper()
	for _, python := range []string{"/usr/bin/python3", "python3"} {
		if exec.Command(python, "-c", "import reclass").Run() != nil {
			continue
		}
		output, err := exec.Command(python, "testdata/reference.py", toJSON(t, options), mode).Output()
		if err != nil {
			t.Fatal(err)
		}
		result, err := jsonio.Load("reclass", string(output))
		if err != nil {
			t.Fatal(err)
		}
		return result.(*data.Map)
	}
	testkit.Missing(t, "Python's reclass")
	return nil
}

func toJSON(t testing.TB, v data.Value) string {
	t.Helper()
	text, err := jsonio.Dump(v, jsonio.Style{})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// compare holds each node against reclass's, key order included. It returns
// how many were equal, and how many both refused.
func compare(t testing.TB, options, theirs *data.Map) (equal, refused int) {
	t.Helper()
	inv := mustOpen(t, options)
	for name := range theirs.All() {
		want := theirs.Map(name)
		node, err := inv.Node(name.(string))
		switch {
		case want.Has("crashed"):
			t.Logf("%s: reclass crashed with %s; xssh's error is %v", name, want.Text("crashed"), err)
		case want.Has("refused") && err != nil:
			refused++
		case want.Has("refused"), err != nil:
			t.Errorf("%s: xssh's error is %v, but reclass gives %v", name, err, want)
		default:
			got := data.NewMap("classes", node.listed, "applications", node.Applications,
				"parameters", node.Parameters, "exports", node.Exports, "environment", node.Environment)
			if got, want := toJSON(t, got), toJSON(t, want.Get("node")); got != want {
				t.Errorf("%s:\n   xssh: %s\nreclass: %s", name, got, want)
				continue
			}
			equal++
		}
	}
	return equal, refused
}

// TestUpstreamInventories runs when RECLASS_SOURCE names a checkout of github.com/salt-formulas/reclass.
func TestUpstreamInventories(t *testing.T) {
	source := os.Getenv("RECLASS_SOURCE")
	if source == "" {
		t.Skip("RECLASS_SOURCE is not set")
	}
	mappings := []string{"node*    two", "alpha/node*    three"}
	for _, inventory := range []struct {
		folder  string
		options *data.Map
	}{
		{"examples", nil},
		{"test/model/default", nil},
		{"test/model/extensions", data.NewMap("ignore_class_notfound", true)},
		{"reclass/tests/data/01", data.NewMap("ignore_class_notfound", true)},
		{"reclass/tests/data/02", nil},
		{"reclass/tests/data/03", data.NewMap("compose_node_name", true)},
		{"reclass/tests/data/04", data.NewMap("class_mappings", mappings, "class_mappings_match_path", true)},
	} {
		options := inventory.options.Copy()
		options.Set("inventory_base_uri", filepath.Join(source, inventory.folder))
		theirs := reference(t, options, "apart").Map("nodes")
		equal, refused := compare(t, options, theirs)
		t.Logf("%s: %d nodes, %d equal, %d refused by both", inventory.folder, theirs.Len(), equal, refused)
	}
}

// generator writes small inventories whose files collide in every way.
type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// value mostly keeps to the type that the key's letter stands for, or few nodes would be sound.
func (g generator) value(key string, depth int) string {
	if g.IntN(25) == 0 {
		key = g.pick("s", "l", "m")
	}
	switch {
	case g.IntN(25) == 0:
		return g.pick("~", "'${absent}'")
	case g.IntN(4) == 0 && key[0] == 's':
		return g.pick("'${s0}'", "'${m0:s1}'", "'${m1:s0}'", "'<${s1}> ${s2}'", `'\${s0} \\${s2}'`, "'${m0:${name}}'")
	case g.IntN(6) == 0:
		return "'${" + g.pick("", "m0:") + key[:1] + "0}'"
	case key[0] == 'l':
		return "[" + g.value("s", depth) + g.pick("", ", x", ", {k: '${s2}'}") + "]"
	case key[0] == 'm':
		return g.mapping(depth + 1)
	}
	return g.pick("1", "2.5", "on", "text", "010")
}

func (g generator) mapping(depth int) string {
	keys := []string{"s0", "s1", "s2", "l0", "l1", "m0", "m1"}
	if depth > 1 {
		keys = keys[:5]
	}
	var entries []string
	for _, i := range g.Perm(len(keys))[:g.IntN(4)] {
		prefix := g.pick("", "", "", "", "", "", "", "", "", "", "", "", "", "", "", "~", "~", "=")
		if depth > 0 {
			prefix = ""
		}
		entries = append(entries, "'"+prefix+keys[i]+"': "+g.value(keys[i], depth))
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func (g generator) file(path string, classes ...string) string {
	applications := g.pick("a", "b", "~a", "~c") + ", " + g.pick("b", "c", "~b", "d")
	return fmt.Sprintf("-- %s.yml --\nclasses: [%s]\napplications: [%s]\nparameters: %s\nexports: {s: '${s0}'}\n",
		path, strings.Join(classes, ", "), applications, g.mapping(0))
}

func (g generator) inventory(nodes int) string {
	text := "-- classes/base.yml --\nparameters: {name: s1, s0: a, s1: b, s2: c, l0: [0], m0: {s1: d, s0: e, l0: [1], m0: {}}, m1: {s0: f}}\n"
	for n := range nodes {
		class := func(i int) string { return fmt.Sprintf("n%d.c%d", n, i) }
		text += g.file(fmt.Sprintf("classes/n%d/c0", n), "base")
		text += g.file(fmt.Sprintf("classes/n%d/c1", n), g.pick("base", ".c0", "..base"))
		text += g.file(fmt.Sprintf("nodes/n%d", n), class(g.IntN(2)), class(g.IntN(2)))
	}
	return text
}

func TestGeneratedInventoriesAgreeWithReclass(t *testing.T) {
	for seed, options := range []*data.Map{
		data.NewMap(),
		data.NewMap("allow_none_override", true, "allow_list_over_scalar", true, "strict_constant_parameters", false),
		data.NewMap("allow_scalar_over_dict", true, "allow_scalar_over_list", true, "allow_dict_over_scalar", true),
	} {
		const nodes = 50
		options.Set("inventory_base_uri", sitetest.Write(t, generator{rand.New(rand.NewPCG(uint64(seed), 1))}.inventory(nodes)))
		if equal, refused := compare(t, options, reference(t, options, "apart").Map("nodes")); equal < nodes/5 || refused == 0 {
			t.Errorf("only %d nodes were equal and %d refused, which shows too little", equal, refused)
		}
	}
}

// fleet returns an inventory of 40 services, 10 roles and 5 sites, in which a node has about 250 parameters.
func fleet(nodes int) string {
	var b strings.Builder
	b.WriteString("-- classes/common.yml --\napplications: [ssh, ntp]\nparameters:\n  fqdn: ${_reclass_:name:short}.${site:domain}\n  packages: [vim, curl]\n  sysctl:\n")
	for i := range 40 {
		fmt.Fprintf(&b, "    net.key%d: %d\n", i, i)
	}
	for i := range 40 {
		fmt.Fprintf(&b, "-- classes/service/s%d.yml --\nclasses: [common]\napplications: [s%[1]d]\nparameters:\n  packages: [s%[1]d]\n  s%[1]d:\n", i)
		fmt.Fprintf(&b, "    port: %d\n    bind: ${address}\n    url: https://${fqdn}:${s%d:port}/\n    options:\n", 8000+i, i)
		for option := range 20 {
			fmt.Fprintf(&b, "      option%d: value%[1]d\n", option)
		}
	}
	for i := range 10 {
		fmt.Fprintf(&b, "-- classes/role/r%d.yml --\nparameters: {s%d: {options: {option1: tuned}}}\nclasses:\n", i, 4*i)
		for service := range 8 {
			fmt.Fprintf(&b, "  - service.s%d\n", (4*i+service)%40)
		}
	}
	for i := range 5 {
		fmt.Fprintf(&b, "-- classes/site/d%d.yml --\nparameters: {site: {domain: d%[1]d.example.test, dns: [a, b]}}\n", i)
	}
	for i := range nodes {
		fmt.Fprintf(&b, "-- nodes/n%d.yml --\nclasses: [site.d%d, role.r%d]\nparameters: {address: 10.0.%d.%d}\n", i, i%5, i%10, i/250, i%250)
	}
	return b.String()
}

func processorTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkAgainstReclass resolves 1,000 nodes from their files with both programs.
// It compares processor time, so neither further cores nor a busy machine count.
// testdata/reference.py describes the two ways in which reclass is run.
func BenchmarkAgainstReclass(b *testing.B) {
	heapfloor.Raise(heapfloor.Controller) // as the command does
	options := data.NewMap("inventory_base_uri", sitetest.Write(b, fleet(1000)))
	for _, mode := range []string{"inventory", "together"} {
		b.Run(mode, func(b *testing.B) { race(b, options, reference(b, options, mode)) })
	}
}

func race(b *testing.B, options, theirs *data.Map) {
	if equal, _ := compare(b, options, theirs.Map("nodes")); equal != 1000 {
		b.Fatalf("only %d nodes are equal", equal)
	}
	seconds := theirs.Get("seconds").(float64)
	start := processorTime(b)
	for b.Loop() {
		inv := mustOpen(b, options)
		names, _ := inv.Names()
		for _, name := range names {
			node, err := inv.Node(name)
			if err != nil {
				b.Fatal(err)
			}
			node.Pillar()
		}
	}
	ours := (processorTime(b) - start) / time.Duration(b.N)
	b.ReportMetric(seconds, "reclass-s")
	b.ReportMetric(ours.Seconds(), "xssh-s")
	b.ReportMetric(seconds/ours.Seconds(), "times-faster")
}
