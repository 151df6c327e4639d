// Package jinja renders Jinja templates over the values of package data, with
// Python's semantics. The Go libraries for Jinja lack those: a method such as
// update changes a copy, and most of Salt's formulas do not parse.
//
// Fill in an [Engine] and call Render. A text is parsed once a process, and its
// tree is shared by all goroutines. Package render adds what Salt adds.
//
// Inside a render a fault unwinds by panic, as in text/template, and Render
// returns it as an error. That is why a [Func] has no error result.
package jinja

import (
	"context"
	"maps"
	"sync"

	"github.com/xssh/xssh/data"
)

// Value is a [data.Value], or one of the engine's own objects.
type Value = data.Value

// Source is a template.
type Source struct {
	Name string // for messages, and for telling templates apart
	Text string
	// SkippedLines is how many lines of the file come before Text.
	SkippedLines int
	// Vars are further globals for a template that is loaded without context.
	Vars *data.Map
}

// Loader finds the template that importer names. Its error matches
// [io/fs.ErrNotExist] if there is none.
type Loader func(name, importer string) (Source, error)

// Engine holds the settings of a render. The zero value is Jinja with the do
// and loop control extensions, and with StrictUndefined.
type Engine struct {
	Syntax  Syntax
	Library *Library // nil means Jinja's own
	Loader  Loader   // nil means that nothing can be imported
	// AllowUndefined lets an undefined value print as nothing and count as false.
	AllowUndefined bool
	// Unmapped spares the record of where each line came from, for output that is not parsed further.
	Unmapped bool
	// Observe, if set, sees each value that a template reads, and each that a filter, method or slice makes from another.
	Observe func(from, value Value)
	// Missing, if set, may supply a key or attribute that a value lacks.
	Missing func(owner Value, key string) (Value, bool)
	// Host is passed on to functions, as [Call.Host].
	Host any
}

// Func is a filter, test, method or global function.
type Func func(*Call) Value

// Library is the filters, tests and globals that templates can name.
type Library struct {
	Filters map[string]Func
	Tests   map[string]Func
	Globals map[string]Func
}

var builtins = sync.OnceValue(NewLibrary)

// NewLibrary returns Jinja's own library, for the caller to add to.
func NewLibrary() *Library {
	library := &Library{Filters: textFilters(), Tests: predicates(), Globals: globals()}
	maps.Copy(library.Filters, sequenceFilters())
	maps.Copy(library.Filters, valueFilters())
	maps.Copy(library.Filters, htmlFilters())
	return library
}

// Render runs a template. It and all that it imports see vars, and may change
// the maps and lists in it. An error is a *diag.Error.
func (e *Engine) Render(ctx context.Context, source Source, vars *data.Map) (result *Result, err error) {
	r := e.newRun(ctx, source)
	r.vars, r.out = vars, &output{mapped: !e.Unmapped}
	r.final = r.out
	defer func() {
		// What was put off had been reached before the fault, and its own would have come first.
		defer r.recoverFault(&err)
		r.settle()
	}()
	defer r.recoverFault(&err)
	r.checkIn()
	r.compile(r.unit)
	top := r.unit
	r.out.reserve(&top.lastOutput)
	r.runTemplate(top, new(scope))
	top.lastOutput.note(r.final)
	return r.result(), nil
}

func (e *Engine) newRun(ctx context.Context, source Source) *run {
	r := &run{Engine: e, ctx: ctx, library: e.Library, unit: &unit{Source: source}}
	if r.library == nil {
		r.library = builtins()
	}
	return r
}

// run is the state of one render.
type run struct {
	*Engine
	ctx     context.Context
	library *Library
	vars    *data.Map
	out     *output
	final   *output // what out is when nothing is being captured
	holes   []hole
	settled int // how many of the holes
	budget

	unit       *unit // the template being run, and the line in it
	line       int
	stack      []frame
	autoescape bool
	loaded     map[string]*unit
}

// unit is a template as one render knows it.
type unit struct {
	Source
	*template
	module *module // what it gave when it was imported without context
}
