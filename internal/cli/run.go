package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/site"
)

// runJob returns exitUsage with any error that came before a host was touched.
func (in invocation) runJob(ctx context.Context) (int, error) {
	if in.flags.NArg() == 0 && !in.flags.Bool("hosts") {
		return exitUsage, errNoJob
	}
	cfg, warnings, err := in.loadConfig()
	if err != nil {
		return exitUsage, err
	}
	var s settings
	if err := cfg.Decode(&s); err != nil {
		return exitUsage, err
	}
	job, err := in.job(s)
	if err != nil {
		return exitUsage, err
	}
	logs, err := newLogSink(s, func(line string) { fmt.Fprintln(in.stderr, line) })
	if err != nil {
		return exitUsage, err
	}
	if s.AskPassword && !cfg.Masterless {
		password, err := askPassword()
		if err != nil {
			return exitUsage, err
		}
		cfg.Opts.Set("ssh_passwd", password)
	}
	place, err := site.New(cfg, logs.logger())
	if err != nil {
		return exitUsage, err
	}
	defer place.Close()
	logs.hide = place.Secrets.Hide
	for _, warning := range warnings {
		place.Log.Warn(warning.Error())
	}
	run, err := controller.Prepare(ctx, place, job)
	if err != nil {
		return exitUsage, err
	}
	show, err := in.newDisplay(s, job, len(run.Targets))
	if err != nil {
		return exitUsage, err
	}
	run.Execute(ctx, show)
	if err := errors.Join(show.close()); err != nil {
		return exitFailed, err
	}
	return exitStatus(job, show.results), nil
}

func exitStatus(job controller.Job, results []controller.Result) int {
	status := exitOK
	for _, result := range results {
		switch {
		case result.Status.Bad(), result.Status == controller.Skipped:
			return exitFailed
		case result.Status == controller.Changed && job.Function == "inventory.status":
			status = exitDrift
		}
	}
	return status
}

// addressOf is what --hosts prints of inventory.show.
func addressOf(description data.Value) data.Value {
	if fields, ok := description.(*data.Map); ok {
		return fields.Get("host")
	}
	return description
}

func (in invocation) mergeReports() (int, error) { panic("unwritten") }
