package output

import (
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

const (
	mostKeyColumns = 8  // with more keys than this, each gets a row and not a column
	widestColumn   = 60 // a longer cell pushes the rest of its own line aside, and no other
)

// tableRow is a host's id, and its texts by the heading of their column.
type tableRow struct {
	id    string
	cells *data.Map
}

// table prints any results in columns.
func (p *Printer) table() string {
	if len(p.held) == 0 {
		return ""
	}
	if p.options.Drift {
		return p.driftTable()
	}
	keysAreColumns := fitInColumns(p.held)
	var rows []tableRow
	for _, r := range p.held {
		for _, cells := range p.cellsOf(r, keysAreColumns) {
			rows = append(rows, tableRow{r.id, cells})
		}
	}
	return aligned(linesOf(rows))
}

// fitInColumns reports whether the maps among the results are flat, and have few keys between them.
func fitInColumns(results []result) bool {
	keys := map[string]bool{}
	for _, r := range results {
		if outcome.AreStates(r.value) {
			continue
		}
		m, _ := r.value.(*data.Map)
		for key, value := range m.All() {
			keys[data.Str(key)] = true
			if _, nested := value.(*data.Map); nested || len(keys) > mostKeyColumns {
				return false
			}
		}
	}
	return true
}

// cellsOf returns at least one row, so that no host is missing from the table.
func (p *Printer) cellsOf(r result, keysAreColumns bool) (rows []*data.Map) {
	m, _ := r.value.(*data.Map)
	switch states, isStates := outcome.States(r.value); {
	case isStates:
		for _, s := range states {
			if !p.options.HideUnchanged || s.Verdict != outcome.Clean {
				rows = append(rows, data.NewMap("STATE", s.ID+outcome.At(s.Source), "FUNCTION", s.Function, "RESULT", string(s.Verdict), "COMMENT", s.Comment))
			}
		}
	case m.Len() > 0 && keysAreColumns:
		rows = append(rows, m)
	case m.Len() > 0:
		rows = leaves(nil, "", m)
	case r.failed:
		rows = append(rows, data.NewMap("ERROR", r.value))
	default:
		rows = append(rows, data.NewMap("VALUE", r.value))
	}
	if rows == nil {
		rows = append(rows, new(data.Map))
	}
	return rows
}

// leaves adds a row for each value below a map, with its path as pillar.get takes it.
func leaves(rows []*data.Map, prefix string, m *data.Map) []*data.Map {
	for _, key := range sortedKeys(m) {
		if inner, _ := m.Get(key).(*data.Map); inner.Len() > 0 {
			rows = leaves(rows, prefix+data.Str(key)+":", inner)
		} else {
			rows = append(rows, data.NewMap("KEY", prefix+data.Str(key), "VALUE", m.Get(key)))
		}
	}
	return rows
}

// linesOf returns the headings, and then the cells line by line. Each line names its host, for grep and sort.
func linesOf(rows []tableRow) [][]string {
	seen := new(data.Map)
	for _, row := range rows {
		for _, key := range row.cells.Keys() {
			seen.Set(key, true)
		}
	}
	if seen.Has("ERROR") { // it is the widest, so it goes last
		seen.Delete("ERROR")
		seen.Set("ERROR", true)
	}
	columns, headings := seen.Keys(), []string{"HOST"}
	for _, column := range columns {
		headings = append(headings, printable.Line(data.Str(column)))
	}
	lines := [][]string{headings}
	for _, row := range rows {
		first := len(lines)
		grow := func() {
			lines = append(lines, append([]string{printable.Line(row.id)}, make([]string, len(columns))...))
		}
		grow()
		for i, column := range columns {
			if !row.cells.Has(column) {
				continue
			}
			for j, text := range cellLines(row.cells.Get(column)) {
				if first+j == len(lines) {
					grow()
				}
				lines[first+j][i+1] = printable.Line(strings.ReplaceAll(text, "\t", " "))
			}
		}
	}
	return lines
}

// cellLines gives a line to each item of a list, and to each line of a text.
func cellLines(value data.Value) (lines []string) {
	items, _ := data.Items(value)
	if len(items) == 0 {
		items = []data.Value{value}
	}
	for _, item := range items {
		lines = append(lines, splitLines(data.Str(item))...)
	}
	return lines
}

func aligned(lines [][]string) string {
	widths := make([]int, len(lines[0]))
	for _, cells := range lines {
		for i, cell := range cells {
			if width := runewidth.StringWidth(cell); width <= widestColumn {
				widths[i] = max(widths[i], width)
			}
		}
	}
	var text strings.Builder
	for _, cells := range lines {
		line := ""
		for i, cell := range cells {
			line += cell + spaces(widths[i]-runewidth.StringWidth(cell)) + "  "
		}
		text.WriteString(strings.TrimRight(line, " ") + "\n")
	}
	return text.String()
}
