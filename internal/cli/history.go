package cli

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/history"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/site"
)

// beginOrchestration names the job as Salt does, and returns what completes its entry in the history.
func beginOrchestration(ctx context.Context, past *history.Writer, place *site.Site, job controller.Job) func(*report.Run, data.Value) {
	job.Function, job.Target = "runner."+job.Function, match.Target{Kind: "list", Expression: place.ControllerID()}
	return past.BeginOrchestration(job, func() wire.Origin { return controller.OriginOf(ctx, place, job) })
}

// replay shows a run of the history, and writes its reports, as the run itself would have.
// The exit status is that of reading it, whether or not the run had failed.
func (d *stepDisplay) replay(ctx context.Context, env *saltrun.Env, call saltrun.Call) (int, error) {
	ctx, past := history.Watch(ctx)
	if _, err := call(ctx, env); err != nil {
		return exitUsage, err
	}
	d.settings.Static = true // one document, as from every function of --run
	if err := d.Start(0); err != nil {
		return exitUsage, err
	}
	d.meter.Close()
	var err error
	if past.Value != nil {
		err = d.printOrchestration(past.Value, past.Report)
	} else {
		err = d.printHosts(past.Report)
	}
	if d.file != nil {
		err = errors.Join(err, d.file.Close())
	}
	if d.settings.LogLevel != "quiet" {
		report.RollCall(d.in.stderr, past.Report)
	}
	if err := errors.Join(err, d.in.writeReports(past.Report)); err != nil {
		return exitFailed, err
	}
	return exitOK, nil
}
