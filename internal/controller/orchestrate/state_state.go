package orchestrate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() { state.Register("salt.state", States{targeting: defaultTargeting}, state.Orchestrates) }

// States applies states to hosts.
type States struct {
	Name string `arg:"name,required"` // Any label.
	targeting
	Highstate  bool          `arg:"highstate"`  // Apply what the top assigns; this beats top and sls.
	Top        string        `arg:"top"`        // Apply what this top file assigns; this beats sls.
	SLS        arg.Words     `arg:"sls"`        // Apply these SLS.
	Pillar     *data.Map     `arg:"pillar"`     // Data to merge over each host's pillar, in this step only.
	Saltenv    string        `arg:"saltenv"`    // The environment to take files from.
	Pillarenv  string        `arg:"pillarenv"`  // The only environment to take pillar from.
	Exclude    data.Value    `arg:"exclude"`    // SLS names, or a list of {sls: NAME} and {id: ID}, to leave out.
	Test       arg.Opt[bool] `arg:"test"`       // Only predict the changes. False does not undo a test=True of the whole orchestration.
	Queue      arg.Opt[bool] `arg:"queue"`      // Wait for another run on a host to end.
	Concurrent bool          `arg:"concurrent"` // Run beside another run on a host.

	Undoable       bool `arg:"undoable"`         // Keep on each host what the step replaces, as --undoable does.
	RollbackOnFail bool `arg:"rollback_on_fail"` // Roll the step back on a host where a state fails, as --rollback-on-fail does.
	GuardLogin     bool `arg:"guard_login"`      // Roll the step back on a host where a new login fails, as --guard-login does.

	_ struct{} `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s States) Validate() error {
	if !s.Highstate && s.Top == "" && len(s.SLS) == 0 {
		return errors.Join(errors.New("name what to apply: sls, top or highstate"), s.validate())
	}
	return s.validate()
}

// selection returns the arguments that say what a host's states are.
func (s States) selection() *data.Map {
	keywords := new(data.Map)
	for key, value := range data.NewMap("pillar", s.Pillar, "saltenv", s.Saltenv, "pillarenv", s.Pillarenv, "exclude", s.Exclude).All() {
		if data.Truth(value) {
			keywords.Set(key, value)
		}
	}
	switch {
	case s.Highstate:
	case s.Top != "":
		keywords.Set("topfn", s.Top)
	default:
		keywords.Set("mods", []string(s.SLS))
	}
	return keywords
}

func (s States) job(dry bool) controller.Job {
	keywords, function := s.selection(), "state.highstate"
	if keywords.Has("topfn") {
		function = "state.top"
	} else if keywords.Has("mods") {
		function = "state.sls"
	}
	if dry {
		s.Test = arg.Some(true)
	}
	for key, flag := range map[string]arg.Opt[bool]{"test": s.Test, "queue": s.Queue, "failhard": s.Failhard} {
		if flag.Set {
			keywords.Set(key, flag.Value)
		}
	}
	keywords.Set("concurrent", s.Concurrent)
	return controller.Job{Function: function, Args: arg.List{Keywords: keywords}, Undo: controller.Undo{Save: s.Undoable, OnFail: s.RollbackOnFail, GuardLogin: s.GuardLogin}}
}

func (s States) check(ctx context.Context, env *saltrun.Env) error {
	return s.checkJob(ctx, env, s.job(false))
}

// Plan implements [state.State].
func (s States) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return plan(ctx, env.Test, "apply the states", func(a attempt, p *state.Plan) error {
		results, err := a.runJob(env, s.targeting, s.job(env.Test))
		if err != nil {
			return err
		}
		a.record(results)
		s.report(p, results)
		return nil
	})
}

// report gives the plan Salt's changes: the returns of the hosts that changed or failed.
func (s States) report(p *state.Plan, results []controller.Result) {
	notable, predicted := new(data.Map), false
	for _, result := range results {
		if result.Status != controller.OK && result.Status != controller.Skipped {
			notable.Set(result.ID, result.Value)
		}
		states, _ := outcome.States(result.Value)
		predicted = predicted || slices.ContainsFunc(states, func(s outcome.State) bool { return s.Verdict == outcome.Pending })
	}
	if notable.Len() > 0 {
		p.Changes.Update(data.NewMap("out", "highstate", "ret", notable))
	}
	changed := "It changed"
	if predicted {
		p.Outcome, changed = state.Pending, "It would change"
	}
	ids := idsByStatus(results)
	p.Comment = strings.TrimSpace(s.judge(p, results) + naming(ids, changed, controller.Changed) + naming(ids, "Nothing needed to change on", controller.OK))
}
