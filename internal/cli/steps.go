package cli

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/output"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/roster"
)

// stepDisplay is the saltrun.Observer that prints a function of --run.
type stepDisplay struct {
	display
	keep func(*report.Run, data.Value) // puts an orchestration into the history; nil for another function
}

func (d *stepDisplay) open(function *saltrun.Function) error {
	if !function.Is(saltrun.RunsStates) {
		if err := output.CheckValueFormat(d.settings.Format); err != nil {
			return err
		}
	}
	return d.Start(0)
}

func (d *stepDisplay) Expect(steps int)                  { d.meter.Expect(steps) }
func (d *stepDisplay) Begin(step string, hosts []string) { d.meter.Begin(step, hosts) }
func (d *stepDisplay) Busy(_, host, what string)         { d.meter.Step(host, what) }
func (d *stepDisplay) End(step saltrun.Step)             { d.meter.End(step.ID, step.Status == controller.Failed) }

func (d *stepDisplay) HostDone(step string, result controller.Result) {
	d.logs.recordHost("the step "+step, result)
	d.meter.Leave(result.ID)
}

// conclude prints what the function has returned, and gives the account of its steps.
func (d *stepDisplay) conclude(env *saltrun.Env, function *saltrun.Function, value data.Value, fault error, started time.Time) (int, error) {
	d.meter.Close()
	account := d.account(env, value, fault, started)
	if d.keep != nil {
		d.keep(account, value)
	}
	if !function.Is(saltrun.ShowsSecrets | saltrun.RunsStates) {
		value = d.logs.secrets.HideIn(value)
	}
	var err error
	if value != nil || fault == nil {
		err = d.printValue(function, value, account)
	}
	if d.file != nil {
		err = errors.Join(err, d.file.Close())
	}
	if errors.As(fault, new(saltrun.UsageError)) && len(env.Journal.Steps()) == 0 {
		return exitUsage, errors.Join(fault, err)
	}
	if len(env.Journal.Steps()) > 0 && d.settings.LogLevel != "quiet" {
		report.RollCall(d.in.stderr, account)
	}
	if errors.Is(fault, saltrun.ErrFailed) {
		fault = nil // the value says what failed
	}
	if err := errors.Join(fault, d.err, err, d.in.writeReports(account)); err != nil {
		return exitFailed, err
	}
	return exitStatus(account), nil
}

func (d *stepDisplay) printValue(function *saltrun.Function, value data.Value, account *report.Run) error {
	if function.Is(saltrun.RunsStates) {
		return d.printOrchestration(value, account)
	}
	return d.printer.Value(value, !account.Succeeded())
}

// printOrchestration lays it out as salt-run does or, in a format that only hosts' results have, host by host.
func (d *stepDisplay) printOrchestration(value data.Value, account *report.Run) error {
	var errs []error
	document, _ := value.(*data.Map)
	switch format := d.settings.Format; {
	case format == "" || format == "highstate":
		for id, returns := range document.Map("data").All() {
			errs = append(errs, d.printer.Host(data.Str(id), returns, !account.Succeeded()))
		}
	case output.CheckValueFormat(format) == nil:
		return d.printer.Value(value, !account.Succeeded())
	default:
		return d.printHosts(account)
	}
	return errors.Join(append(errs, d.printer.Close())...)
}

func (d *stepDisplay) printHosts(account *report.Run) error {
	var errs []error
	for _, id := range account.Targets() {
		host := account.Hosts[id]
		errs = append(errs, d.printer.Host(id, host.Return, host.Status != controller.OK && host.Status != controller.Changed))
	}
	return errors.Join(append(errs, d.printer.Close())...)
}

// account has a step for the function itself if the others do not tell how it ended.
func (d *stepDisplay) account(env *saltrun.Env, value data.Value, err error, started time.Time) *report.Run {
	secrets, steps := d.logs.secrets, env.Journal.Steps()
	if explained := errors.Is(err, saltrun.ErrFailed); len(steps) == 0 || err != nil && !explained {
		own := saltrun.Step{ID: d.name, Function: d.name, Status: controller.OK, Duration: time.Since(started)}
		if err != nil {
			own.Status = controller.Failed
		}
		if err != nil && !explained {
			own.Comment = secrets.Hide(err.Error())
		} else if d.in.flags.reports != nil {
			own.Comment = output.Nested(secrets.HideIn(value))
		}
		steps = append(steps, own)
	}
	hosts := new(roster.Roster)
	if c := env.Fleet.Opened(); c != nil {
		hosts = c.Roster
	}
	job := controller.Job{Function: d.name}
	if i := slices.IndexFunc(d.in.flags.words[1:], func(word string) bool { return !strings.Contains(word, "=") }); i >= 0 {
		job.Target.Expression = secrets.Hide(d.in.flags.words[1+i])
	}
	account := d.in.account(hosts, job, controller.Summary{Dry: env.Journal.Dry()}, nil, started)
	for i := range steps {
		steps[i].Hosts = forTheRecord(secrets, steps[i].Hosts)
	}
	account.Commits = d.in.commitsOf(env.Site)
	account.SetSteps(steps, err == nil)
	return account
}
