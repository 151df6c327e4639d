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
	"github.com/xssh/xssh/internal/format/printable"
)

// Formats returns the names that Options.Format accepts.
func Formats() []string {
	return []string{"highstate", "nested", "json", "yaml", "txt", "raw", "quiet", "jsonl", "grouped", "table"}
}

// Options is how to print.
type Options struct {
	// Format is one of [Formats]; empty means highstate for state returns and nested for the rest.
	Format        string
	Static        bool   // one document for all hosts, at Close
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
	held    []result
	groups  map[string]*group

	hosts, failures int
}

type result struct {
	id     string
	value  data.Value
	failed bool
}

// New fails for options that it cannot honour.
func New(w io.Writer, options Options) (*Printer, error) {
	if options.Format != "" && !slices.Contains(Formats(), options.Format) {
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
	return &Printer{w: w, options: options, groups: map[string]*group{}}, nil
}

// Host prints one host's result: a state return, a list of error texts, or any function's value.
func (p *Printer) Host(id string, value data.Value, failed bool) error {
	r := result{id, data.From(value), failed}
	p.hosts++
	if failed {
		p.failures++
	}
	switch format := p.options.Format; {
	case format == "quiet":
	case format == "jsonl":
		return p.event("event", "host", "host", id, "failed", failed, "return", r.value)
	case format == "grouped":
		p.addToGroup(r)
	case format == "table", p.options.Static:
		p.held = append(p.held, r)
	default:
		return p.write(p.document([]result{r}))
	}
	return nil
}

// State prints that a state has started or, with a return, finished. Only jsonl shows these.
func (p *Printer) State(id, tag string, ret *data.Map) error {
	switch {
	case p.options.Format != "jsonl":
		return nil
	case ret == nil:
		return p.event("event", "state_start", "host", id, "tag", tag)
	}
	return p.event("event", "state", "host", id, "tag", tag, "return", ret)
}

// Close prints what was held back.
func (p *Printer) Close() error {
	slices.SortStableFunc(p.held, func(a, b result) int { return CompareIDs(a.id, b.id) })
	switch format := p.options.Format; {
	case format == "jsonl":
		return p.event("event", "end", "hosts", p.hosts, "failed", p.failures)
	case format == "grouped":
		return p.write(p.grouped())
	case format == "table":
		return p.write(p.table())
	case p.options.Static:
		return p.write(p.document(p.held))
	}
	return nil
}

func (p *Printer) write(text string) error {
	if text = strings.TrimRight(text, " \t\n"); text == "" {
		return nil
	}
	_, err := io.WriteString(p.w, text+"\n")
	return err
}

func (p *Printer) event(fields ...any) error {
	return p.write(jsonText(data.NewMap(fields...), -1))
}

func (p *Printer) document(results []result) string {
	all := new(data.Map)
	for _, r := range results {
		all.Set(r.id, r.value)
	}
	switch p.options.Format {
	case "json":
		return jsonText(all, p.indent(4))
	case "raw":
		return printable.Text(data.Repr(all))
	}
	page := page{options: p.options}
	for _, r := range results {
		switch p.options.Format {
		case "yaml":
			if p.indent(2) < 0 {
				return yamlText(all, -1)
			}
			page.WriteString(yamlText(data.NewMap(r.id, r.value), p.indent(2)))
		case "txt":
			page.txt(r)
		default:
			page.host(r, r.id)
		}
	}
	return page.String()
}

func (p *Printer) indent(usual int) int {
	if p.options.Indent == nil {
		return usual
	}
	return *p.options.Indent
}
