// Package output prints hosts' results as Salt's outputters lay them out.
// No control character in a result reaches the writer as it is.
package output

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

// Options is how to print.
type Options struct {
	// Format is one of [Formats]; empty means highstate for state returns and nested for the rest.
	Format        string
	Static        bool   // one document for all hosts, at Close
	Drift         bool   // the results are those of inventory.status, which have a table of their own
	StateOutput   string // full, terse, mixed, changes, filter, and their _id forms
	HideUnchanged bool   // state_verbose is false
	HideTimes     bool   // state_output_profile is false
	CompressIDs   bool   // the states of one id that share a result are shown as one
	Percentages   bool   // the summary has the shares that succeeded and failed
	Tabular       bool   // terse lines are in columns
	TerseFormat   string // replaces the layout of terse lines: a Python format string, as state_tabular may be
	// Terse and Exclude are the results (True, False, None) that the filter mode shortens and leaves out.
	Terse, Exclude []string
	Indent         *int // for json and yaml; negative for one line
	Color          bool
}

// Printer prints results. It is not safe for concurrent use.
type Printer struct {
	w       io.Writer
	options Options
	format  outputter
	held    []result
	groups  map[string]*group
	plan    *planned

	hosts, failures int
}

type result struct {
	id     string
	value  data.Value
	failed bool
}

// New fails for options that it cannot honour.
func New(w io.Writer, options Options) (*Printer, error) {
	i := slices.Index(Formats(), cmp.Or(options.Format, "highstate"))
	if i < 0 {
		return nil, fmt.Errorf("there is no output format %q; choose one of %s", options.Format, strings.Join(Formats(), ", "))
	}
	options.StateOutput = strings.ToLower(cmp.Or(options.StateOutput, "full"))
	modes := []string{"full", "terse", "mixed", "changes", "filter"}
	if !slices.Contains(modes, strings.TrimSuffix(options.StateOutput, "_id")) {
		return nil, fmt.Errorf("there is no state output %q; choose one of %s, with or without _id", options.StateOutput, strings.Join(modes, ", "))
	}
	if options.TerseFormat != "" {
		if _, err := customLine(options.TerseFormat, sampleState()); err != nil {
			return nil, fmt.Errorf("state_tabular: %w", err)
		}
	}
	return &Printer{w: w, options: options, format: outputters[i], groups: map[string]*group{}}, nil
}

// Host prints one host's result: a state return, a list of error texts, or any function's value.
func (p *Printer) Host(id string, value data.Value, failed bool) error {
	p.hosts++
	if failed {
		p.failures++
	}
	return p.write(p.format.host(p, result{id, data.From(value), failed}))
}

// ShowsStates reports whether [Printer.State] prints anything.
func (p *Printer) ShowsStates() bool { return p.format.state != nil }

// State prints that a state has started or, with a return, finished.
func (p *Printer) State(id, tag string, ret *data.Map) error {
	if !p.ShowsStates() {
		return nil
	}
	return p.write(p.format.state(id, tag, ret))
}

// Close prints what was held back.
func (p *Printer) Close() error {
	slices.SortStableFunc(p.held, func(a, b result) int { return CompareIDs(a.id, b.id) })
	return p.write(p.format.end(p))
}

func (p *Printer) write(text string) error {
	if text = strings.TrimRight(text, " \t\n"); text == "" {
		return nil
	}
	_, err := io.WriteString(p.w, text+"\n")
	return err
}

func (p *Printer) indent(usual int) int {
	if p.options.Indent == nil {
		return usual
	}
	return *p.options.Indent
}
