package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

// editable is a tree in which each <A|B|...> is one of several texts. Each state writes only to out/ID.
var editable = map[string]string{
	"roster":           "{web1: {grains: {role: <web|db>}}, db1: {grains: {role: db}}}",
	"salt/top.sls":     "base: {'*': <[app, lib]|[lib, app]>, <db1|web1>: [extra]}",
	"pillar/top.sls":   "base: {'*': [app], <web1|db1>: [own]}",
	"pillar/app.sls":   "<|# remark>\n{port: <80|81|'80'>, idle: <1|2>, text: <a|b>, data: <{a: 1, b: 2}|{b: 2, a: 1}|{a: 1.0, b: 2}>}",
	"pillar/own.sls":   "<port|idle>: <90|91>",
	"salt/map.jinja":   "{% set size = <1|2> %}{% set unused = <1|2> %}",
	"salt/extra.sls":   "<extra|other>: {file.managed: [name: @DIR@/out/extra, contents: <a|b|[a]>]}",
	"salt/lib.sls":     "<|extend: {copy: {file: [mode: 600]}}>\nidle: {test.nop: [<|order: first|order: last>]}",
	"salt/conf.j2":     "<|{# remark #}>{% from 'map.jinja' import size %}{{ size }} {{ pillar.port | json }} <{{ given }}|1>{% if grains.role == 'db' %}{% include 'db.j2' %}{% endif %}",
	"salt/db.j2":       "<a|b> {% for key in pillar.data %}{{ key }}{% endfor %}",
	"salt/copy":        "<a|b|\x00a>",
	"salt/second":      "<a|b>",
	"salt/snippet":     "<x|y> {{ pillar.text }}\n",
	"salt/dir/<a|b>":   "{{ grains.id }} <1|2>",
	"salt/dir/sub/c":   "<|{{ pillar.text }}>",
	"salt/dir/skipped": "<1|2>",
	"salt/app.sls": `<|# remark>
conf: {file.managed: [name: @DIR@/out/conf, source: salt://conf.j2, template: jinja, context: {given: <1|2>}]}
copy: {file.managed: [name: @DIR@/out/copy, source: [salt://<copy|absent>, salt://second]<|, require: [conf]>]}
dir: {file.recurse: [name: @DIR@/out/dir, source: salt://dir, exclude_pat: <skip*|none><|, template: jinja>]}
text: {file.managed: [name: @DIR@/out/text, contents_pillar: <text|port>]}
data: {file.serialize: [name: @DIR@/out/data, dataset_pillar: data, serializer: <json|yaml>]}
<|{% if grains.role == 'web' %}web: test.nop{% endif %}>
tail: {file.append: [name: @DIR@/out/tail, source: salt://snippet]}`,
}

var alternatives = regexp.MustCompile(`<[^<>]*>`)

// writeEditable takes a number for each choice, and returns how many there are.
func writeEditable(f *fleet, picks []int) (count int) {
	pick := func(text string) string {
		return alternatives.ReplaceAllStringFunc(text, func(found string) string {
			options := strings.Split(found[1:len(found)-1], "|")
			count++
			return options[picks[count-1]%len(options)]
		})
	}
	testkit.Check(f.t, os.RemoveAll(f.path("salt/dir")))
	for _, name := range slices.Sorted(maps.Keys(editable)) {
		f.write(pick(name), pick(editable[name]))
	}
	return count
}

// delivered is what a host really gets: by id, its declaration and what a run has written; and the order.
type delivered struct {
	byID  map[string]string
	order []string
}

func deliver(f *fleet, host string) delivered {
	testkit.Check(f.t, os.RemoveAll(f.path("out")))
	testkit.Check(f.t, os.Mkdir(f.path("out"), 0o755))
	var chunks []map[string]any
	testkit.Check(f.t, json.Unmarshal([]byte(f.results(exitOK, "--offline", host, "state.show_lowstate")[host]), &chunks))
	f.run(exitOK, host, "state.highstate")
	got := delivered{byID: map[string]string{}}
	for _, chunk := range chunks {
		id := chunk["__id__"].(string)
		for _, key := range []string{"order", "__sls__", "contents"} {
			delete(chunk, key)
		}
		got.order, got.byID[id] = append(got.order, id), fmt.Sprint(chunk)
		_ = filepath.WalkDir(chunk["name"].(string), func(path string, _ fs.DirEntry, _ error) error {
			content, _ := os.ReadFile(path) // a folder has none
			got.byID[id] += fmt.Sprintf(" %s=%q", path, content)
			return nil
		})
	}
	return got
}

func TestNoChangeGoesUnreported(t *testing.T) {
	t.Parallel()
	rounds := 20
	if os.Getenv("XSSH_SLOW") != "" {
		rounds = 600
	}
	random := rand.New(rand.NewPCG(19, 1))
	f, picks := newRepo(t, nil), make([]int, 100)
	count := writeEditable(f, picks)
	before := map[string]delivered{"web1": deliver(f, "web1"), "db1": deliver(f, "db1")}
	verdicts := map[bool]int{}
	for round := range rounds {
		f.commit()
		for range 1 + random.IntN(4) {
			picks[random.IntN(count)]++
		}
		writeEditable(f, picks)
		after, status := map[string]delivered{"web1": deliver(f, "web1"), "db1": deliver(f, "db1")}, exitOK
		if fmt.Sprint(after) != fmt.Sprint(before) {
			status = exitDrift
		}
		for host, diff := range f.diffs(status, offlineDiff...) {
			old, now := before[host], after[host]
			named := slices.Concat(diff.Added, diff.Removed, diff.Changed)
			var rest [2][]string
			for i, order := range [][]string{old.order, now.order} {
				for _, id := range order {
					if !slices.Contains(named, id) {
						rest[i] = append(rest[i], id)
					}
					differs := old.byID[id] != now.byID[id]
					if differs != slices.Contains(named, id) && (differs || !strings.Contains(diff.Diff, id+" (") || !strings.Contains(diff.Diff, "place in the order")) {
						t.Fatalf("round %d, %s, %s: it got\n%s\nand then\n%s\nbut the diff is %s\n%s", round, host, id, old.byID[id], now.byID[id], diff, diff.Diff)
					}
				}
			}
			if !slices.Equal(rest[0], rest[1]) || len(diff.Unknown) > 0 {
				t.Fatalf("round %d, %s: the order was %v and is %v, but the diff is %s", round, host, old.order, now.order, diff)
			}
			verdicts[len(named) > 0]++
		}
		before = after
	}
	if verdicts[true] == 0 || verdicts[false] == 0 {
		t.Errorf("the edits were all of one kind: %v", verdicts)
	}
}
