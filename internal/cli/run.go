package cli

import (
	"context"
	"errors"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/site"
)

// runJob returns exitUsage with any error that came before a host was touched.
func (in invocation) runJob(ctx context.Context, abort <-chan struct{}) (int, error) {
	if len(in.flags.words) == 0 && !in.flags.hosts {
		return exitUsage, errNoJob
	}
	started := time.Now()
	if err := in.checkReportPaths(); err != nil {
		return exitUsage, err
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
	job.Abort = abort
	show := &display{in: in, settings: s, function: module.Lookup(job.Function)}
	logs, err := newLogSink(s, show.log)
	if err != nil {
		return exitUsage, err
	}
	if show.logs = logs; show.function.Is(module.ReportsWarnings) {
		logs.kept = map[string][]string{}
	}
	if s.AskPassword && !cfg.Masterless {
		password, err := askPassword(ctx)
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
	c, err := controller.New(ctx, place, controller.Options{})
	if err != nil {
		return exitUsage, err
	}
	defer c.Close()
	summary, err := c.Run(ctx, job, show)
	if err != nil {
		return exitUsage, err
	}
	err = show.close()
	account := in.account(c.Roster, job, summary, show.results, started)
	if !cfg.Masterless && !in.flags.hosts && s.LogLevel != "quiet" {
		report.RollCall(in.stderr, account)
	}
	if err := errors.Join(err, in.writeReports(account)); err != nil {
		return exitFailed, err
	}
	return exitStatus(account), nil
}

func exitStatus(account *report.Run) int {
	if !account.Succeeded() {
		return exitFailed
	}
	for _, host := range account.Hosts {
		if host.Status == controller.Changed && module.Lookup(account.Function).Is(module.ReportsDrift) {
			return exitDrift
		}
	}
	return exitOK
}

// addressOf is what --hosts prints of inventory.show.
func addressOf(description data.Value) data.Value {
	if fields, ok := description.(*data.Map); ok {
		return fields.Get("host")
	}
	return description
}
