package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

var driftStatuses = []struct {
	name  string
	color color
}{{"in_sync", green}, {"drifted", boldGold}, {"failed", red}, {"unreachable", red}}

// driftTable gives each result of inventory.status a row.
func (p *Printer) driftTable() string {
	page := page{options: p.options}
	idWidth := len("HOST")
	for _, r := range p.held {
		idWidth = max(idWidth, runewidth.StringWidth(printable.Line(r.id)))
	}
	row := func(id, status, painted, detail string) {
		page.line(strings.TrimRight(id+spaces(idWidth+2-runewidth.StringWidth(id))+painted+spaces(len("unreachable  ")-len(status))+detail, " "))
	}
	row("HOST", "STATUS", "STATUS", "PENDING")
	counts := map[string]int{}
	for _, r := range p.held {
		status, c, detail := describeDrift(r)
		counts[status]++
		row(printable.Line(r.id), status, page.paint(c, status), printable.Line(detail))
	}
	totals := ""
	for _, status := range driftStatuses {
		if n := counts[status.name]; n > 0 {
			totals += fmt.Sprintf(", %d %s", n, status.name)
		}
	}
	page.line("\n", Count(len(p.held), "host"), strings.Replace(totals, ",", ":", 1))
	return page.String()
}

func describeDrift(r result) (status string, c color, detail string) {
	m, _ := r.value.(*data.Map)
	for _, known := range driftStatuses {
		if m.Text("status") == known.name {
			return known.name, known.color, driftDetail(m)
		}
	}
	detail = strings.Join(outcome.Texts(r.value), "; ")
	if r.failed {
		return "failed", red, detail
	}
	return "-", green, detail
}

// failedID names a state that has failed in a result of inventory.status.
func failedID(drift *data.Map, id data.Value) string {
	return data.Str(id) + outcome.At(drift.Map("sources").Text(id))
}

// driftDetail lists the pending states, and then whatever else the result says, such as an error.
func driftDetail(m *data.Map) string {
	const mostStates, longestNote = 6, 200
	var parts []string
	if pending := outcome.Texts(m.Get("pending")); pending != nil {
		parts = append(parts, FirstFew(pending, mostStates))
	}
	for key, value := range m.All() {
		if key == "failed" {
			var failures []string
			for id, comment := range m.Map(key).All() {
				failures = append(failures, failedID(m, id)+": "+data.Str(comment))
			}
			value = data.From(failures)
		}
		if name := data.Str(key); !slices.Contains([]string{"status", "pending", "diffs", "sources"}, name) && data.Truth(value) {
			note, _, _ := strings.Cut(strings.Join(outcome.Texts(value), ", "), "\n")
			parts = append(parts, "("+name+": "+runewidth.Truncate(note, longestNote, "...")+")")
		}
	}
	return strings.Join(parts, " ")
}
