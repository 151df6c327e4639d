package output

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// group is a result, and the hosts that gave it.
type group struct {
	result
	ids []string
}

func (p *Printer) addToGroup(r result) string {
	sum := sha256.Sum256([]byte(data.Repr(steady(r.value, "__run_num__"))))
	key := strconv.FormatBool(r.failed) + string(sum[:])
	g := p.groups[key]
	if g == nil {
		g = &group{result: result{r.id, steady(r.value), r.failed}}
		p.groups[key] = g
	}
	g.ids = append(g.ids, r.id)
	if CompareIDs(r.id, g.id) < 0 {
		g.id = r.id
	}
	return ""
}

// steady returns a sorted copy of v without what differs on every run: a state's
// times and any more of its fields, and a command's pid. Data that only shares such a name stays.
func steady(v data.Value, more ...string) data.Value {
	if items, ok := data.Items(v); ok {
		list := new(data.List)
		for _, item := range items {
			list.Append(steady(item, more...))
		}
		return list
	}
	m, ok := v.(*data.Map)
	if !ok {
		return v
	}
	sorted := new(data.Map)
	for _, key := range sortedKeys(m) {
		sorted.Set(key, steady(m.Get(key), more...))
	}
	if m.Has("retcode") && m.Has("stdout") {
		sorted.Delete("pid")
	}
	states, _ := outcome.States(sorted)
	for _, s := range states {
		for _, field := range append([]string{"start_time", "duration"}, more...) {
			s.Return.Delete(field)
		}
	}
	return sorted
}

// grouped puts the odd and the failed last, where a terminal leaves them in view.
func (p *Printer) grouped() string {
	page := page{options: p.options}
	page.options.HideTimes = true
	rank := map[bool]int{true: 1}
	for i, g := range slices.SortedFunc(maps.Values(p.groups), func(a, b *group) int {
		return cmp.Or(rank[a.failed]-rank[b.failed], len(b.ids)-len(a.ids), CompareIDs(a.id, b.id))
	}) {
		if i > 0 {
			page.line()
		}
		r, summaryFor := g.result, g.id
		if len(g.ids) > 1 {
			summaryFor = Count(len(g.ids), "host")
			r.id = strings.Join(Names(g.ids), ", ") + " (" + summaryFor + ")"
		}
		page.host(r, summaryFor)
	}
	return page.String()
}
