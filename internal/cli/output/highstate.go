package output

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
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
	if p.options.CompressIDs {
		states = compress(states)
	}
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

func (p *page) full(s outcome.State) {
	v := verdicts[s.Verdict]
	field := func(label, value string) {
		p.line("    ", p.paint(v.color, spaces(len("Function")-len(label))+label+": "+hanging(value, valueColumn)))
	}
	p.line(p.paint(v.color, rule))
	field("ID", s.ID)
	field("Function", s.Function)
	if s.Name != s.ID {
		field("Name", s.Name)
	}
	if s.Source != "" {
		field("Source", s.Source)
	}
	field("Result", v.result)
	field("Comment", s.Comment)
	if p.showsTimes(s) {
		field("Started", s.Return.Text("start_time"))
		field("Duration", s.Return.Text("duration")+" ms")
	}
	changes := page{options: p.options}
	if hosts := statesOfHosts(s.Changes); hosts != nil {
		changes.line()
		changes.indentedHosts(hosts)
	} else if data.Truth(s.Changes) {
		changes.line()
		changes.nested(s.Changes, valueColumn, "", false)
	}
	p.line(p.paint(v.color, "     Changes:   "+strings.TrimRight(changes.String(), " \t\n")))
	if s.Warnings != nil {
		lines := fill(strings.Fields(printable.Text(strings.Join(s.Warnings, " "))), 80-valueColumn)
		p.line("   ", p.paint(boldRed, " Warnings: "+strings.Join(lines, "\n"+spaces(valueColumn))))
	}
}
