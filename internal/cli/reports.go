package cli

import (
	"errors"
	"slices"
	"time"

	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
)

// account lists every host of the inventory, targeted or not.
func (in invocation) account(run *controller.Run, job controller.Job, results []controller.Result, started time.Time) *report.Run {
	account := &report.Run{
		Function: job.Function, Target: job.Target.Expression, Test: run.WasDry(), Shard: report.Shard(job.Shard),
		Started: started, Duration: time.Since(started), Hosts: map[string]*report.Host{},
	}
	if job.Command != "" {
		account.Function = "raw shell"
	}
	for _, host := range slices.Concat(run.Inventory.Hosts, run.Targets) {
		entry := &report.Host{Status: report.NotTargeted}
		if in.flags.IsSet("report") {
			entry.Groups, _ = run.GroupsOf(host) // a broken nodegroup has failed the hosts that use it
		}
		account.Hosts[host.ID] = entry
	}
	for _, result := range results {
		entry := account.Hosts[result.ID]
		entry.Status, entry.Errors, entry.Return, entry.Duration = result.Status, result.Errors, result.Value, result.Duration
	}
	return account
}

func (in invocation) checkReportPaths() error {
	var faults []error
	for _, path := range in.flags.StringSlice("report") {
		faults = append(faults, report.CheckPath(path))
	}
	return errors.Join(faults...)
}

func (in invocation) writeReports(account *report.Run) error {
	var faults []error
	for _, path := range in.flags.StringSlice("report") {
		faults = append(faults, report.Write(path, account))
	}
	return errors.Join(faults...)
}

// mergeReports exits as the whole run would have, and counts a missing shard as a failure.
func (in invocation) mergeReports() (int, error) {
	if in.flags.NArg() == 0 {
		return exitUsage, errors.New("name the reports, as in: xssh --merge-reports shard-*.json --report all.html")
	}
	var shards []*report.Run
	faults := []error{in.checkReportPaths()}
	for _, path := range in.flags.Args().Slice() {
		shard, err := report.Read(path)
		shards, faults = append(shards, shard), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return exitUsage, err
	}
	merged, err := report.Merge(shards...)
	if err != nil {
		return exitUsage, err
	}
	report.RollCall(in.stderr, merged)
	if err := in.writeReports(merged); err != nil {
		return exitFailed, err
	}
	return exitStatus(merged), nil
}
