package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/planfile"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/printable"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// showPlan prints a saved plan as its dry run's results, or without its key, its outline.
func (in invocation) showPlan() (int, error) {
	if len(in.flags.words) > 0 {
		return exitUsage, errors.New("--show-plan takes only the file, and flags that say how to print or report it")
	}
	if err := in.checkReportPaths(); err != nil {
		return exitUsage, err
	}
	file, err := planfile.Read(in.flags.showPlan.Value)
	if err != nil {
		return exitUsage, err
	}
	cfg, _, err := in.loadConfig()
	if err != nil {
		return exitUsage, err
	}
	show := &display{in: in}
	if err := cfg.Decode(&show.settings); err != nil {
		return exitUsage, err
	}
	key, keyErr := planfile.FindKey(keyDir(cfg))
	plan, err := file.Open(key)
	if errors.Is(err, planfile.ErrOtherKey) {
		plan, err = file.Open(file.NamedKey())
	}
	var results map[string]controller.Result
	if errors.Is(err, planfile.ErrOtherKey) && in.flags.reports != nil {
		err = fmt.Errorf("a report of a plan needs its key: %w", cmp.Or(keyErr, err))
	} else if errors.Is(err, planfile.ErrOtherKey) {
		show.log("warning: only the outline is shown: " + printable.Text(cmp.Or(keyErr, err).Error()))
		results, err = outlineOf(file), nil
	} else if err == nil {
		results, err = resultsOf(plan)
	}
	if err != nil {
		return exitUsage, err
	}
	show.log(printable.Line(fmt.Sprintf("A plan of %s for %s, saved at %s", file.Function, output.Count(len(results), "host"), file.Created.Format(time.RFC3339))))
	show.settings.Format, show.settings.LogLevel = cmp.Or(in.flags.opts.Text("output"), "plan"), "quiet"
	if err := show.Start(len(results)); err != nil {
		return exitUsage, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(results), output.CompareIDs) {
		show.print(results[id])
	}
	if err := show.close(); err != nil {
		return exitFailed, err
	}
	if in.flags.reports != nil {
		if err := in.writeReports(accountOfPlan(plan, file.Created, results)); err != nil {
			return exitFailed, err
		}
	}
	return exitOK, nil
}

// accountOfPlan is the report of the plan's dry run, without the states that were in order.
func accountOfPlan(plan *planfile.Plan, created time.Time, results map[string]controller.Result) *report.Run {
	args, _ := functionArgs(plan.Args, plan.NoParse) // they were parsed when the plan was made
	account := &report.Run{
		Function: plan.Function, Target: plan.Target.Expression, Selection: arg.Some(report.Selection(plan.Function, args)),
		Test: true, Started: created, Hosts: map[string]*report.Host{},
	}
	for id, result := range results {
		host := &report.Host{Status: controller.OK, Errors: plan.Hosts[id].Errors, Return: result.Value}
		states, _ := outcome.States(result.Value)
		if result.Failed() || slices.ContainsFunc(states, func(s outcome.State) bool { return s.Verdict == outcome.Failed }) {
			host.Status = controller.Failed
		} else if len(states) > 0 {
			host.Status = controller.Changed
		}
		account.Hosts[id] = host
	}
	return account
}

func unplanned(id string, why ...string) controller.Result {
	return controller.Result{ID: id, Status: controller.Failed, Value: strings.Join(append([]string{"Nothing was planned for it."}, why...), "\n")}
}

func resultsOf(plan *planfile.Plan) (map[string]controller.Result, error) {
	results := map[string]controller.Result{}
	for id, host := range plan.Hosts {
		if results[id] = unplanned(id, host.Errors...); host.Errors != nil {
			continue
		}
		value, err := jsonio.Load("the plan", host.Results)
		if err != nil {
			return nil, err
		}
		results[id] = controller.Result{ID: id, Value: value}
	}
	return results, nil
}

func outlineOf(file *planfile.File) map[string]controller.Result {
	results := map[string]controller.Result{}
	for _, id := range file.Unplanned {
		results[id] = unplanned(id)
	}
	for id, entries := range file.Hosts {
		returns, uses := new(data.Map), map[outcome.Tag]int{}
		for i, entry := range entries {
			name := cmp.Or(entry.ID, "the state at "+cmp.Or(entry.Source, "the command line"))
			tag := outcome.Tag{ID: name, Name: name, Function: entry.Function}
			if uses[tag]++; uses[tag] > 1 {
				tag.Name = fmt.Sprintf("number %d", uses[tag])
			}
			ret := data.NewMap("result", nil, "comment", "", "changes", new(data.Map), "__run_num__", i)
			if entry.Fails {
				ret.Update(data.NewMap("result", false, outcome.SourceKey, entry.Source))
			}
			returns.Set(tag.Key(), ret)
		}
		results[id] = controller.Result{ID: id, Value: returns}
	}
	return results
}
