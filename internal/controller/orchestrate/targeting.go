package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/match"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/roster"
)

// targeting is the arguments that choose a step's hosts, and say how many of them may fail.
type targeting struct {
	Target      saltrun.Expression `arg:"tgt,required"`       // Which hosts of the roster.
	Kind        string             `arg:"tgt_type|expr_form"` // How to read tgt: glob, pcre, list, grain, grain_pcre, pillar, nodegroup or compound.
	Batch       data.Value         `arg:"batch"`              // How many hosts run at a time: a number, a percentage, or a list of those whose last repeats.
	Subset      int                `arg:"subset"`             // Run on only so many of the hosts, picked at random.
	Timeout     saltrun.Seconds    `arg:"timeout"`            // The seconds to wait for a login, on top of the host's own timeout. It never ends a job.
	Failhard    arg.Opt[bool]      `arg:"failhard"`           // At a failure, start no further batch, and no further step.
	AllowFail   int                `arg:"allow_fail"`         // How many hosts may fail or be unreachable.
	FailMinions arg.Words          `arg:"fail_minions"`       // The hosts that may fail or be unreachable, and that allow_fail does not count.
	Expect      arg.Opt[bool]      `arg:"expect_minions"`     // False excuses no missing host, as it would in Salt: use allow_fail or fail_minions.
	Roster      string             `arg:"roster"`             // Must be the run's own kind of roster, if given.
	_           struct{}           `unsupported:"ret,ret_config,ret_kwargs" inert:"ssh,orchestration_jid"`
}

var defaultTargeting = targeting{Kind: "glob"}

func (t targeting) aim() targeting { return t }

func (t targeting) target() match.Target { return t.Target.As(t.Kind) }

func (t targeting) validate() error {
	_, err := t.batchSizes()
	if t.Subset < 0 || t.AllowFail < 0 {
		err = errors.Join(err, errors.New("subset and allow_fail cannot be below 0"))
	}
	return err
}

func (t targeting) batchSizes() ([]controller.Amount, error) {
	if t.Batch == nil {
		return nil, nil
	}
	var words []string
	if err := arg.Decode(&words, t.Batch); err != nil {
		return nil, fmt.Errorf("batch %w", err)
	}
	sizes, err := controller.ParseBatchSizes(strings.Join(words, ","))
	if err != nil {
		return nil, fmt.Errorf("batch: %w", err)
	}
	return sizes, nil
}

// checkJob finds the faults of a step that need no host.
func (t targeting) checkJob(ctx context.Context, env *saltrun.Env, job controller.Job) error {
	c, err := env.Fleet.Controller(ctx)
	if err != nil {
		return err
	}
	if own := env.Config.Opts.Text("roster"); t.Roster != "" && t.Roster != own {
		err = fmt.Errorf("a step uses the run's own roster, which is %q, and cannot switch to %q", own, t.Roster)
	}
	return errors.Join(err, c.CheckCall(job))
}

// pick returns the step's hosts.
func (a attempt) pick(t targeting) ([]*roster.Host, error) {
	c, err := a.env.Fleet.Controller(a.jobs)
	if err != nil {
		return nil, err
	}
	hosts, err := c.Pick(a.jobs, t.target(), false)
	if errors.Is(err, controller.ErrNoHost) && !t.Expect.Or(true) {
		err = fmt.Errorf("%w; in xssh that fails a step even with expect_minions: False", err)
	}
	return hosts, err
}

// runJob runs a step's job on its hosts.
func (a attempt) runJob(env *module.Env, t targeting, job controller.Job) (results []controller.Result, err error) {
	if job.Hosts, err = a.pick(t); err != nil {
		return nil, err
	}
	job.Target, job.LoginGrace = t.target(), t.Timeout.Duration()
	job.Rollout = controller.Rollout{Subset: t.Subset, FailHard: t.Failhard.Or(data.Truth(env.Opts.Get("failhard")))}
	if job.Rollout.BatchSizes, err = t.batchSizes(); err != nil {
		return nil, err
	}
	// What is a secret here stays one on the hosts that the step hands it to.
	if handed := env.Secrets.SpelledOut(data.NewList(data.Tuple(job.Args.Positional), job.Args.Keywords)); handed != nil {
		for _, host := range job.Hosts {
			a.env.Site.Secrets.For(host.ID).Add(handed...)
		}
	}
	return a.env.Run(a.jobs, a.env.StepID(a.id), job)
}

// judge fails the plan if more hosts have failed than the step allows. It returns a sentence on the hosts that did not succeed.
func (t targeting) judge(p *state.Plan, results []controller.Result) string {
	counted, unstarted := 0, false
	for _, result := range results {
		switch {
		case result.Status == controller.Skipped:
			unstarted = true
		case !result.Failed(), slices.Contains(t.FailMinions, result.ID):
		default:
			counted++
		}
	}
	ids := idsByStatus(results)
	text := naming(ids, "It failed on", controller.Failed) + naming(ids, "It could not reach", controller.Unreachable) +
		naming(ids, "It did not start on", controller.Skipped)
	if counted > t.AllowFail || unstarted {
		if p.Outcome = state.Failed; ids[controller.Unreachable] != nil && !t.Expect.Or(true) {
			text += "In xssh, allow_fail and fail_minions excuse that, and expect_minions: False does not. "
		}
	} else if text != "" {
		text += "The step allows that. "
	}
	return text
}

// naming names the hosts of a status, if there are any.
func naming(ids map[controller.Status][]string, start string, status controller.Status) string {
	if ids[status] == nil {
		return ""
	}
	return start + " " + strings.Join(ids[status], ", ") + ". "
}

func idsByStatus(results []controller.Result) map[controller.Status][]string {
	ids := map[controller.Status][]string{}
	for _, result := range results {
		ids[result.Status] = append(ids[result.Status], result.ID)
	}
	return ids
}
