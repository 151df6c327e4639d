// Package cli is the xssh command: it turns flags into a job, and shows the job's results.
package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/format/printable"
)

// The exit statuses.
const (
	exitOK          = 0
	exitUsage       = 2
	exitDrift       = 10
	exitFailed      = 20
	exitInterrupted = 130
)

// invocation is one run of the command.
type invocation struct {
	flags          *flags
	late           []lateFlag
	stdout, stderr io.Writer
	meter          *shownMeter
	interrupt      func() // does what the first Ctrl-C does
}

// Main runs the command and returns its exit status.
func Main(args []string, stdout, stderr io.Writer) int {
	if len(args) > 0 && args[0] == completeWord {
		complete(args[1:], stdout)
		return exitOK
	}
	status := exitUsage
	err := parse(args, stdout, stderr, func(in invocation) (err error) {
		status, err = in.run()
		return err
	})
	for _, fault := range diag.Split(err) {
		fmt.Fprintln(stderr, "xssh:", printable.Text(fault.Error()))
	}
	return status
}

// parse reads a command line and hands it to use.
func parse(args []string, stdout, stderr io.Writer, use func(invocation) error) error {
	words, late, err := flagsFirst(args)
	if err != nil {
		return err
	}
	app := &cli.App{
		Name: "xssh", HideHelp: true, HideVersion: true, DisableSliceFlagSeparator: true,
		Writer: stdout, ErrWriter: stderr, ExitErrHandler: func(*cli.Context, error) {},
		Action: func(parsed *cli.Context) error {
			in := invocation{flags: new(flags), late: late, stdout: stdout, stderr: stderr, meter: new(shownMeter)}
			if err := in.flags.fill(parsed); err != nil {
				return err
			}
			return use(in)
		},
	}
	// Only those that are given, since the library takes milliseconds to compare each flag with all others.
	for _, o := range allOptions() {
		prefix := "--" + o.name() + "="
		if slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, prefix) }) {
			app.Flags = append(app.Flags, o.flag())
		}
	}
	return app.Run(append([]string{"xssh"}, words...))
}

func init() { cli.HelpFlag = nil } // --help is one of ours

func (in invocation) run() (int, error) {
	switch {
	case in.flags.help:
		return in.showHelp()
	case in.flags.version:
		fmt.Fprintln(in.stdout, describeVersion())
		return exitOK, nil
	case in.flags.man:
		writeManPage(in.stdout)
		return exitOK, nil
	case in.flags.completion.Set:
		return in.printCompletionScript()
	}
	if err := in.flags.refuseUnfit(); err != nil {
		return exitUsage, err
	}
	switch {
	case in.flags.init:
		return in.initSite()
	case in.flags.showPlan.Set:
		return in.showPlan()
	case in.flags.mergeReports:
		return in.mergeReports()
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	in.interrupt = cancel
	if !isTerminal(in.stdout) && !in.flags.shell {
		in.stdout = &pipe{w: in.stdout}
	}
	abort, stop := in.watchSignals(ctx)
	defer stop()
	defer func() { in.meter.Load().Close() }()
	work := in.runJob
	if in.flags.run {
		work = in.runFunction
	}
	if in.flags.encrypt.Set || in.flags.rekey {
		work = in.handleKeys
	}
	status, err := work(ctx, abort)
	if ctx.Err() != nil {
		status = exitInterrupted
	}
	return status, err
}
