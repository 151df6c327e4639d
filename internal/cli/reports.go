package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/roster"
)

// account lists every host of the inventory, targeted or not.
func (in invocation) account(hosts *roster.Roster, job controller.Job, summary controller.Summary, results []controller.Result, started time.Time) *report.Run {
	account := &report.Run{
		Function: job.Function, Target: job.Target.Expression, Test: summary.Dry, Shard: report.Shard(job.Shard),
		Selection: arg.Some(report.Selection(job.Function, job.Args)),
		Started:   started, Duration: time.Since(started), Hosts: map[string]*report.Host{},
	}
	if in.flags.reports != nil {
		account.User, account.Controller = controller.WhoRuns()
	}
	if job.Command != "" {
		account.Function = "raw shell"
	} else if job.Copy != nil {
		account.Function = in.flags.gave("put", "get")
	}
	for _, host := range slices.Concat(hosts.Hosts, summary.Targets) {
		entry := &report.Host{Status: controller.NotTargeted}
		if in.flags.reports != nil {
			described, _ := host.Describe() // a broken nodegroup has failed the hosts that use it
			entry.Groups = outcome.Texts(described.Get("groups"))
		}
		account.Hosts[host.ID] = entry
	}
	for _, result := range results {
		entry := account.Hosts[result.ID]
		entry.Status, entry.Errors, entry.Return, entry.Duration = result.Status, result.Errors, result.Value, result.Duration
		entry.Warnings = result.Warnings
	}
	return account
}

func (in invocation) checkReportPaths() error {
	var errs []error
	for _, path := range in.flags.reports {
		errs = append(errs, report.CheckPath(path))
	}
	return errors.Join(errs...)
}

func (in invocation) writeReports(account *report.Run) error {
	var errs []error
	for _, path := range in.flags.reports {
		errs = append(errs, report.Write(path, account))
	}
	return errors.Join(errs...)
}

// mergeReports exits as the whole run would have, and counts a missing shard as a failure.
func (in invocation) mergeReports() (int, error) {
	if len(in.flags.words) == 0 {
		return exitUsage, errors.New("name the reports, as in: xssh --merge-reports shard-*.json --report all.html")
	}
	var shards []*report.Run
	errs := []error{in.checkReportPaths()}
	for _, path := range in.flags.words {
		shard, err := report.Read(path)
		shards, errs = append(shards, shard), append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return exitUsage, err
	}
	merged, err := report.Merge(shards...)
	if err != nil {
		return exitUsage, err
	}
	if in.flags.opts.Text("log_level") != "quiet" {
		report.RollCall(in.stderr, merged)
	}
	if err := in.writeReports(merged); err != nil {
		return exitFailed, err
	}
	return exitStatus(merged), nil
}
