package output

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

type totals struct {
	states, failed, pending, changed, warned int
	milliseconds                             float64
}

func tally(states []outcome.State) totals {
	t := totals{states: len(states)}
	var longestParallel float64
	for _, s := range states {
		switch s.Verdict {
		case outcome.Failed:
			t.failed++
		case outcome.Pending:
			t.pending++
		}
		if data.Truth(s.Changes) {
			t.changed++
		}
		if s.Return.Has("__parallel__") {
			longestParallel = max(longestParallel, s.Milliseconds)
		} else {
			t.milliseconds += s.Milliseconds
		}
	}
	t.milliseconds += longestParallel
	return t
}

func (p *page) summary(id string, t totals) {
	width := len("Succeeded: ")
	if t.states > 0 {
		width += len(strconv.Itoa(max(t.states-t.failed-t.pending, t.failed, t.pending, t.warned)))
	}
	dashes := strings.Repeat("-", width)
	count := func(c color, label string, n data.Value) string {
		return p.paint(c, fmt.Sprintf("%s: %*v", label, width-len(label)-2, n))
	}
	var notes []string
	if t.pending > 0 {
		notes = append(notes, p.paint(boldGold, fmt.Sprintf("unchanged=%d", t.pending)))
	}
	if t.changed > 0 {
		notes = append(notes, p.paint(green, fmt.Sprintf("changed=%d", t.changed)))
	}
	succeeded := count(green, "Succeeded", t.states-t.failed)
	if notes != nil {
		succeeded += " (" + strings.Join(notes, ", ") + ")"
	}
	failedColor := cyan
	if t.failed > 0 {
		failedColor = red
	}
	p.line(p.paint(cyan, "\nSummary for "+printable.Line(id)+"\n"+dashes))
	p.line(succeeded)
	p.line(count(failedColor, "Failed", t.failed))
	if p.options.Percentages && t.states > 0 {
		share := func(n int) string { return data.Str(round(float64(n)/float64(t.states)*100, 2)) }
		p.line(count(green, "Success %", share(t.states-t.failed)))
		p.line(count(failedColor, "Failure %", share(t.failed)))
	}
	if t.warned > 0 {
		p.line(count(boldRed, "Warnings", t.warned))
	}
	p.line(p.paint(cyan, fmt.Sprintf("%s\nTotal states run: %*d", dashes, width-7, t.states)))
	if !p.options.HideTimes {
		elapsed, unit := t.milliseconds, "ms"
		if elapsed > 999 {
			elapsed, unit = elapsed/1000, "s"
		}
		p.line(p.paint(cyan, fmt.Sprintf("Total run time: %*.3f %s", width-5, elapsed, unit)))
	}
}

// round is Python's, which goes by the exact value and not by a scaled one.
func round(number float64, decimals int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'f', decimals, 64), 64)
	return rounded
}
