package progress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/format/printable"
)

const (
	slowAfter = time.Second
	mostSlow  = 5

	red, green, dim = "31", "32", "2"
)

// slow returns the hosts that have been at one step for a while, the longest first.
func (m *Meter) slow() []string {
	hosts := slices.DeleteFunc(slices.Collect(maps.Keys(m.running)), func(host string) bool {
		return time.Since(m.running[host].since) < slowAfter
	})
	slices.SortFunc(hosts, func(a, b string) int {
		return cmp.Or(m.running[a].since.Compare(m.running[b].since), output.CompareIDs(a, b))
	})
	return hosts
}

func elapsed(since time.Time) string { return time.Since(since).Truncate(time.Second).String() }

func (m *Meter) plainLine() string {
	line := fmt.Sprintf("[%s] %s, %d running, %d failed", elapsed(m.started), m.counted(), len(m.running), m.failed)
	for _, stage := range m.stageLines(1) {
		line += "; " + stage
	}
	if slow := m.slow(); len(slow) > 0 {
		s := m.running[slow[0]]
		line += fmt.Sprintf("; slowest: %s, %s at %s", printable.Line(slow[0]), elapsed(s.since), runewidth.Truncate(printable.Line(s.what), 80, "..."))
	}
	return line
}

func (m *Meter) paint(color, text string) string {
	if !m.color || text == "" {
		return text
	}
	return "\x1b[" + color + "m" + text + "\x1b[0m"
}

// frame returns the lines of the live view. None reaches the last column, where terminals wrap.
func (m *Meter) frame(columns, rows int) []string {
	const narrowest = 12 // below that, nothing would be left of a line but its dots
	if columns--; columns < narrowest {
		return nil
	}
	slow := m.slow()
	slow = slow[:min(len(slow), mostSlow, rows/3)]
	hostWidth := 0
	for _, host := range slow {
		hostWidth = min(max(hostWidth, runewidth.StringWidth(printable.Line(host))), columns/3)
	}
	lines := []string{m.headline(columns)}
	for _, stage := range m.stageLines(min(mostSlow, rows/3)) {
		lines = append(lines, runewidth.Truncate(stage, columns, "..."))
	}
	for _, host := range slow {
		s, name := m.running[host], runewidth.Truncate(printable.Line(host), hostWidth, "...")
		name += strings.Repeat(" ", hostWidth-runewidth.StringWidth(name))
		line := fmt.Sprintf("  %s %5s  %s", name, elapsed(s.since), printable.Line(s.what))
		lines = append(lines, m.paint(dim, runewidth.Truncate(line, columns, "...")))
	}
	return lines
}

// headline gives up the bar, then the time, then the running hosts, to fit. Failures go last.
func (m *Meter) headline(columns int) string {
	const narrowestBar, widestBar = 10, 40
	done, failed := m.counted(), ""
	if m.failed > 0 {
		failed = fmt.Sprintf("  %d failed", m.failed)
	}
	running, clock := fmt.Sprintf("  %d running", len(m.running)), "  "+elapsed(m.started)
	// Room is kept for the longest that the counts can get, so that the bar keeps its width.
	longest := len(fmt.Sprintf("[] %[1]d/%[1]d done  %[1]d running  %[1]d failed  59m59s", m.total))
	for _, part := range []*string{&clock, &running} {
		if len(done+running+failed+clock) > columns {
			*part = ""
		}
	}
	if len(done+failed) > columns {
		return runewidth.Truncate(done+failed, columns, "...")
	}
	line := done + running + m.paint(red, failed) + m.paint(dim, clock)
	if width := min(columns-max(longest, len("[] "+done+running+failed+clock)), widestBar); width >= narrowestBar {
		return m.bar(width) + " " + line
	}
	return line
}

func (m *Meter) bar(width int) string {
	total := max(m.total, m.done, 1)
	failed := (m.failed*width + total - 1) / total // one failure in thousands still shows
	filled := max(m.done*width/total, failed)
	return "[" + m.paint(green, strings.Repeat("=", filled-failed)) + m.paint(red, strings.Repeat("x", failed)) + strings.Repeat(" ", width-filled) + "]"
}
