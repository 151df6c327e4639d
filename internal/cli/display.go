package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/term"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/cli/progress"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// display is the controller.Observer that prints a run.
type display struct {
	in       invocation
	settings settings
	function *module.Function
	name     string   // the function's
	file     *os.File // --out-file

	meter *progress.Meter
	logs  *logSink

	mu      sync.Mutex
	printer *output.Printer
	results []controller.Result
	err     error // the first failure to print
}

// Start opens the output, which is not done earlier so that a bad job empties no file.
func (d *display) Start(hosts int) error {
	in, s := d.in, d.settings
	options := s.outputOptions(in.stdout)
	options.Static = options.Static || d.in.flags.hosts
	options.Drift = d.function.Is(module.ReportsDrift) && !d.function.Is(module.ComparesCommit)
	if options.Format == "" && d.function.Is(module.ComparesCommit) {
		options.Format = "diff"
	} else if options.Format == "" && options.Drift {
		options.Format = "table"
	}
	// Bad options must fail before the file is emptied.
	_, err := output.New(io.Discard, options)
	if err != nil {
		return err
	}
	w := in.stdout
	if s.OutputFile != "" {
		mode := os.O_TRUNC
		if s.Append {
			mode = os.O_APPEND
		}
		if d.file, err = os.OpenFile(s.OutputFile, os.O_WRONLY|os.O_CREATE|mode, 0o600); err != nil {
			return err
		}
		w = d.file
	}
	switch {
	case s.LogLevel == "quiet":
	case d.file != nil || isTerminal(in.stdout):
		d.meter = progress.New(in.stderr, hosts)
	default:
		d.meter = progress.Plain(in.stderr, hosts)
	}
	in.meter.Store(d.meter)
	if d.linesOnly() {
		in.endWithReader()
	}
	d.printer, err = output.New(w, options)
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// holdsBack is for a function that shows each error once, and so must see all hosts first.
func (d *display) holdsBack() bool { return d.function.Is(module.SharedErrors) }

// log prints a line to stderr, clear of the meter.
func (d *display) log(line string) {
	if d.meter == nil {
		fmt.Fprintln(d.in.stderr, line)
		return
	}
	d.meter.Suspend(func() { fmt.Fprintln(d.in.stderr, line) })
}

func (d *display) Step(id, what string) { d.meter.Step(id, what) }

func (d *display) State(id string, event outcome.Event) {
	d.logs.recordState(id, event)
	if !d.printer.ShowsStates() {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.write(id, func(key string) error { return d.printer.State(key, event.Tag, event.Return) })
}

func (d *display) Done(result controller.Result) {
	d.logs.recordHost(d.name, result)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.meter.Done(result.ID, result.Failed())
	if !d.holdsBack() {
		d.print(result)
	}
	// The roll call names a failed host's states.
	if d.in.flags.reports == nil && !d.holdsBack() && !result.Failed() {
		result.Value = nil
	}
	d.results = append(d.results, result)
}

func (d *display) print(result controller.Result) {
	if d.linesOnly() {
		for _, message := range result.Errors {
			d.printLines(d.in.stdout, result.ID, message)
		}
		return
	}
	if d.in.flags.hosts {
		result.Value = addressOf(result.Value)
	}
	failed := result.Failed() || result.Status == controller.Skipped
	d.write(result.ID, func(key string) error { return d.printer.Host(key, result.Value, failed) })
}

// write prints something of a host's, under the key that it has in the output.
func (d *display) write(id string, print func(key string) error) {
	key := id
	if d.in.flags.local {
		key = "local"
	}
	d.meter.Suspend(func() {
		if err := print(key); d.err == nil && err != nil {
			d.err = fmt.Errorf("cannot print the result of %s: %w", id, err)
		}
	})
}

func (d *display) close() error {
	d.meter.Close()
	slices.SortFunc(d.results, func(a, b controller.Result) int { return cmp.Compare(a.ID, b.ID) })
	if d.function.Is(module.ReportsWarnings) {
		d.logs.settleWarnings(d.results, d.in.flags.strict)
	}
	if d.holdsBack() {
		for _, result := range eachFaultOnce(d.results) {
			d.print(result)
		}
	}
	err := errors.Join(d.err, d.printer.Close())
	if d.file != nil {
		err = errors.Join(err, d.file.Close())
	}
	return err
}

// addressOf is what --hosts prints of inventory.show.
func addressOf(description data.Value) data.Value {
	if fields, ok := description.(*data.Map); ok {
		return fields.Get("host")
	}
	return description
}
