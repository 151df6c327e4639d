package output

import (
	"context"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// terse prints a state on one line.
func (p *page) terse(s outcome.State) {
	v := verdicts[s.Verdict]
	if s.Warnings != nil {
		p.line(p.paint(boldRed, "Warnings:\n    "+hanging(strings.Join(s.Warnings, "\n"), 4)))
	}
	margin, text := p.terseText(s)
	if s.Source != "" {
		text += " - Source: " + s.Source
	}
	p.line(margin, p.paint(v.color, hanging(text, len("  Name: "))))
}

func (p *page) terseText(s outcome.State) (margin, text string) {
	if p.options.TerseFormat != "" {
		// A state that lacks a field of the format, as one that never ran lacks times, gets the usual line.
		if text, err := customLine(p.options.TerseFormat, s); err == nil {
			return "", text
		}
	}
	result, started, duration := verdicts[s.Verdict].terse, s.Return.Text("start_time"), s.Return.Text("duration")
	if p.options.Tabular {
		if p.showsTimes(s) {
			text = fmt.Sprintf("%s [%7s ms] ", started, duration)
		}
		family, function, _ := strings.Cut(s.Function, ".")
		return "", text + fmt.Sprintf("%10s.%-10s %-7s   Name: %s", family, function, result, s.Name)
	}
	text = fmt.Sprintf(" Name: %s - Function: %s - Result: %s", s.Name, s.Function, result)
	if p.showsTimes(s) {
		text += fmt.Sprintf(" - Started: %s - Duration: %s ms", started, duration)
	}
	return " ", text
}

// customLine fills in Salt's seven fields. Those for colour, 0 and 5, stay empty: the whole line is painted.
func customLine(format string, s outcome.State) (string, error) {
	family, function, _ := strings.Cut(s.Function, ".")
	fields := data.NewList("", s.Name, family, function, verdicts[s.Verdict].terse, "", s.Return)
	source := jinja.Source{Text: "{{ format.format(*fields) }}"}
	result, err := new(jinja.Engine).Render(context.Background(), source, data.NewMap("format", format, "fields", fields))
	if err != nil {
		return "", err
	}
	return result.Text, nil
}

// sampleState has the fields of any state that has run, to try a format on.
func sampleState() outcome.State {
	return outcome.State{Verdict: outcome.Clean, Return: data.NewMap("name", "", "result", true, "comment", "", "changes", new(data.Map),
		"start_time", "", "duration", 0.0, "__id__", "", "__sls__", "", "__run_num__", 0)}
}
