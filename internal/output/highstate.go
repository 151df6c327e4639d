package output

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/outcome"
	"github.com/xssh/xssh/internal/printable"
)

// valueColumn is where the values of a state's fields start.
const valueColumn = 14

// host prints a result for people. What is neither states nor their errors is
// nested whatever the format, so that no result goes unseen.
func (p *page) host(r result, summaryFor string) {
	states, areStates := outcome.States(r.value)
	_, isList := data.Items(r.value)
	m, isMap := r.value.(*data.Map)
	switch format := p.options.Format; {
	case format != "nested" && areStates, format == "highstate" && isMap && m.Len() == 0:
		p.highstate(r.id, summaryFor, states)
	case format != "nested" && isList && r.failed:
		p.line(p.paint(boldRed, printable.Line(r.id)+":"))
		p.line("    ", p.paint(boldRed, "Data failed to compile:"))
		for _, text := range outcome.Texts(r.value) {
			p.line(p.paint(boldRed, rule+"\n    "+hanging(text, 4)))
		}
	default:
		p.nested(data.NewMap(r.id, r.value), 0, "", r.failed)
	}
}

var verdicts = map[outcome.Verdict]struct {
	color         color
	result, terse string
}{
	outcome.Clean:   {green, "True", "Clean"},
	outcome.Changed: {cyan, "True", "Changed"},
	outcome.Pending: {boldGold, "None", "Differs"},
	outcome.Failed:  {red, "False", "Failed"},
}

func (p *page) highstate(id, summaryFor string, states []outcome.State) {
	t := tally(states)
	heading := green
	if t.failed > 0 {
		heading = red
	} else if t.pending > 0 {
		heading = boldGold
	}
	p.line(p.paint(heading, printable.Line(id)+":"))
	mode, byID := strings.CutSuffix(p.options.StateOutput, "_id")
	for _, s := range states {
		if byID {
			s.Name = s.ID
		}
		switch result := verdicts[s.Verdict].result; {
		case p.options.HideUnchanged && s.Verdict == outcome.Clean:
		case mode == "terse",
			mode == "mixed" && s.Verdict != outcome.Failed,
			mode == "changes" && s.Verdict == outcome.Clean,
			mode == "filter" && slices.Contains(p.options.Terse, result):
			p.terse(s)
		case mode != "filter" || !slices.Contains(p.options.Exclude, result):
			p.full(s)
			if s.Warnings != nil { // Salt counts only those shown in full
				t.warned++
			}
		}
	}
	p.summary(summaryFor, t)
}

func (p *page) showsTimes(s outcome.State) bool {
	return !p.options.HideTimes && s.Return.Has("start_time")
}

func (p *page) terse(s outcome.State) {
	v := verdicts[s.Verdict]
	if s.Warnings != nil {
		p.line(p.paint(boldRed, "Warnings:\n    "+hanging(strings.Join(s.Warnings, "\n"), 4)))
	}
	text := fmt.Sprintf(" Name: %s - Function: %s - Result: %s", s.Name, s.Function, v.terse)
	if p.showsTimes(s) {
		text += fmt.Sprintf(" - Started: %s - Duration: %s ms", s.Return.Text("start_time"), s.Return.Text("duration"))
	}
	p.line(" ", p.paint(v.color, hanging(text, len("  Name: "))))
}

func (p *page) full(s outcome.State) {
	v := verdicts[s.Verdict]
	field := func(label, value string) {
		p.line("    ", p.paint(v.color, fmt.Sprintf("%8s: %s", label, hanging(value, valueColumn))))
	}
	p.line(p.paint(v.color, rule))
	field("ID", s.ID)
	field("Function", s.Function)
	if s.Name != s.ID {
		field("Name", s.Name)
	}
	field("Result", v.result)
	field("Comment", s.Comment)
	if p.showsTimes(s) {
		field("Started", s.Return.Text("start_time"))
		field("Duration", s.Return.Text("duration")+" ms")
	}
	changes := page{options: p.options}
	if data.Truth(s.Changes) {
		changes.line()
		changes.nested(s.Changes, valueColumn, "", false)
	}
	p.line(p.paint(v.color, "     Changes:   "+strings.TrimRight(changes.String(), " \t\n")))
	if s.Warnings != nil {
		lines := fill(strings.Fields(printable.Text(strings.Join(s.Warnings, " "))), 80-valueColumn)
		p.line("   ", p.paint(boldRed, " Warnings: "+strings.Join(lines, "\n"+spaces(valueColumn))))
	}
}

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
	count := func(c color, label string, n int) string {
		return p.paint(c, fmt.Sprintf("%s: %*d", label, width-len(label)-2, n))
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
