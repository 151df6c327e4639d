package report

import (
	"cmp"
	"encoding/xml"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

type junitRun struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitTotals
	Timestamp  string           `xml:"timestamp,attr"`
	Properties *junitProperties `xml:"properties"`
	Cases      []junitCase      `xml:"testcase"`
}

type junitTotals struct {
	Name     string  `xml:"name,attr"`
	Tests    int     `xml:"tests,attr"`
	Failures int     `xml:"failures,attr"`
	Errors   int     `xml:"errors,attr"`
	Skipped  int     `xml:"skipped,attr"`
	Time     float64 `xml:"time,attr"`
}

type junitCase struct {
	Class   string     `xml:"classname,attr"`
	Name    string     `xml:"name,attr"`
	Time    float64    `xml:"time,attr"`
	Failure *junitNote `xml:"failure"`
	Error   *junitNote `xml:"error"`
	Skipped *junitNote `xml:"skipped"`
	Output  string     `xml:"system-out,omitempty"`
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func note(text string) *junitNote {
	text = printable.Text(text)
	first, _, _ := strings.Cut(text, "\n")
	return &junitNote{Message: runewidth.Truncate(first, 200, "..."), Text: text}
}

func (t *junitTotals) count(cases []junitCase) {
	for _, c := range cases {
		t.Tests++
		switch {
		case c.Failure != nil:
			t.Failures++
		case c.Error != nil:
			t.Errors++
		case c.Skipped != nil:
			t.Skipped++
		}
	}
}

func encodeJUnit(r *Run) ([]byte, error) {
	doc := junitRun{junitTotals: junitTotals{Name: printable.Line("xssh " + r.Function), Time: seconds(r.Duration)}}
	add := func(name string, elapsed float64, cases ...junitCase) {
		suite := junitSuite{junitTotals{Name: printable.Line(name), Time: elapsed}, r.Started.UTC().Format("2006-01-02T15:04:05"), r.junitCommits(), cases}
		for i := range cases {
			cases[i].Class = suite.Name
		}
		suite.count(cases)
		doc.count(cases)
		doc.Suites = append(doc.Suites, suite)
	}
	if r.Steps != nil {
		add(strings.TrimSpace(r.Function+" "+r.Target), seconds(r.Duration), r.junitSteps()...)
	}
	for _, id := range r.Targets() {
		add(id, seconds(r.Hosts[id].Duration), r.Hosts[id].junitCases(r.Function)...)
	}
	if missing := r.missing(); missing != "" {
		add("missing shards", 0, junitCase{Name: "every shard reported", Error: note(missing)})
	}
	text, err := xml.MarshalIndent(doc, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

// junitCases returns a case for each state, and one for the host itself unless the states tell it all.
func (h *Host) junitCases(function string) []junitCase {
	states, areStates := outcome.States(h.Return)
	var cases []junitCase
	stateFailed := false
	for _, s := range states {
		c := junitCase{Name: printable.Line(s.Function + ": " + title(s)), Time: float64(int64(s.Milliseconds)) / 1000}
		detail := strings.Join(append([]string{s.Comment}, s.Warnings...), "\n")
		if data.Truth(s.Changes) {
			detail += "\n" + output.Nested(s.Changes)
		}
		if s.Verdict == outcome.Failed {
			if s.Source != "" {
				detail = s.Source + ": " + detail
			}
			c.Failure, stateFailed = note(detail), true
		} else if s.Verdict != outcome.Clean || s.Warnings != nil {
			c.Output = printable.Text(detail)
		}
		cases = append(cases, c)
	}
	own := junitCase{Name: printable.Line(function), Time: seconds(h.Duration)}
	if !areStates && h.Return != nil {
		own.Output = output.Nested(h.Return)
	}
	why := note(cmp.Or(strings.Join(h.Errors, "\n"), own.Output, string(h.Status)))
	if h.Status != controller.OK && len(h.Warnings) > 0 { // a check that passes returns them
		own.Output += "\n" + output.Nested(data.NewMap("warnings", h.Warnings))
	}
	switch {
	case h.Status == controller.Unreachable:
		own.Error = why
	case h.Status == controller.Skipped:
		own.Skipped = why
	case h.Status == controller.Failed && (!stateFailed || len(h.Errors) > 0):
		own.Failure = why
	case h.Status == controller.Changed && module.Lookup(function).Is(module.ReportsDrift):
		own.Failure = note("the host has drifted\n" + own.Output)
	case areStates:
		return cases
	}
	return append(cases, own)
}

// title tells apart the states that one id makes with names.
func title(s outcome.State) string {
	if s.Name == s.ID {
		return s.ID
	}
	return s.ID + " (" + runewidth.Truncate(printable.Line(s.Name), 100, "...") + ")"
}
