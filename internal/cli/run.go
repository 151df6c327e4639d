package cli

import (
	"context"
	"errors"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/heapfloor"
	"github.com/xssh/xssh/internal/cli/history"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/secret"
	"github.com/xssh/xssh/internal/site"
	"github.com/xssh/xssh/internal/site/config"
)

// runJob returns exitUsage with any error that came before a host was touched.
func (in invocation) runJob(ctx context.Context, abort <-chan struct{}) (_ int, err error) {
	var secrets *secret.Set
	defer func() { err = secrets.HideInError(err) }()
	if len(in.flags.words) == 0 && !in.flags.hosts && !in.flags.applyPlan.Set {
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
	job, plan, err := in.plannedJob(cfg, s)
	if err != nil {
		return exitUsage, err
	}
	if job.ID, err = s.jobID(); err != nil {
		return exitUsage, err
	}
	job.Abort = abort
	suitHeap(job)
	show := &display{in: in, settings: s, function: module.Lookup(job.Function), name: job.Function}
	if in.flags.stream {
		job.Stream = show.line
	}
	if show.logs, err = newLogSink(s, show.log); err != nil {
		return exitUsage, err
	}
	if show.function.Is(module.ReportsWarnings) {
		show.logs.kept = map[string][]string{}
	}
	place, err := show.openSite(ctx, cfg, warnings, job.Args)
	if err != nil {
		return exitUsage, err
	}
	defer place.Close()
	secrets = place.Secrets
	past, err := history.NewWriter(place)
	if err != nil {
		return exitUsage, err
	}
	c, err := controller.New(ctx, place, controller.Options{History: past})
	if err != nil {
		return exitUsage, err
	}
	defer c.Close()
	if in.flags.shell {
		return in.openShell(ctx, c, job.Target)
	}
	summary, err := c.Run(ctx, job, show)
	if err != nil {
		return exitUsage, err
	}
	err = errors.Join(show.close(), plan.save(ctx, summary))
	account := in.account(c.Roster, job, summary, forTheRecord(secrets, show.results), started)
	account.Commits = in.commitsOf(place)
	if !cfg.Masterless && !in.flags.hosts && s.LogLevel != "quiet" {
		report.RollCall(in.stderr, account)
	}
	if err := errors.Join(err, in.writeReports(account)); err != nil {
		return exitFailed, err
	}
	return exitStatus(account), nil
}

// openSite asks for the password if it is to, opens the trees, and gives the warnings about the config.
func (d *display) openSite(ctx context.Context, cfg *config.Config, warnings []error, args arg.List) (*site.Site, error) {
	if d.settings.AskPassword && !cfg.Masterless {
		password, err := askPassword(ctx)
		if err != nil {
			return nil, err
		}
		cfg.Opts.Set("ssh_passwd", password)
	}
	place, err := site.New(ctx, cfg, d.logs.logger(), site.Options{Offline: d.in.flags.offline, Saltenv: args.Keywords.Text("saltenv")})
	if err != nil {
		return nil, err
	}
	d.logs.secrets = place.Secrets
	d.in.noteHead(ctx, place)
	for _, warning := range warnings {
		place.Log.Warn(warning.Error())
	}
	return place, nil
}

// forTheRecord also masks what the user asked to see, such as pillar.items: reports are kept and passed around.
func forTheRecord(secrets *secret.Set, results []controller.Result) []controller.Result {
	for i, result := range results {
		if !outcome.AreStates(result.Value) { // those are masked already
			results[i].Value = secrets.HideIn(result.Value)
		}
	}
	return results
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

// suitHeap lets a job without hosts collect its garbage less often.
func suitHeap(job controller.Job) {
	switch {
	case job.Offline && module.Lookup(job.Function).Is(module.ComparesCommit):
		heapfloor.Move(2 * heapfloor.Offline) // it holds two sites
	case job.Offline:
		heapfloor.Move(heapfloor.Offline)
	}
}
