// Package output prints hosts' results as Salt's outputters lay them out.
package output

import (
	"io"

	"github.com/xssh/xssh/data"
)

// Options is how to print.
type Options struct {
	// Format is highstate, nested, json, yaml, txt, raw, quiet, jsonl or grouped; empty means highstate for state returns and nested for the rest.
	Format        string
	Static        bool   // one document for all hosts, at Close
	StateOutput   string // full, terse, mixed, changes, filter, and their _id forms
	HideUnchanged bool   // state_verbose is false
	Indent        *int
	Color         bool
}

// Printer prints results. It is not safe for concurrent use.
type Printer struct{}

// New fails for options that it cannot honour.
func New(w io.Writer, options Options) (*Printer, error) { panic("unwritten") }

// Host prints one host's result: a state return, a list of error texts, or any function's value.
func (p *Printer) Host(id string, value data.Value, failed bool) error { panic("unwritten") }

// Close prints what was held back.
func (p *Printer) Close() error { panic("unwritten") }

// Printable returns text with its control characters, except newline and tab, made visible.
func Printable(text string) string { panic("unwritten") }
