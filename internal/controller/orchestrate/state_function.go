package orchestrate

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	state.Register("salt.function", Function{targeting: defaultTargeting}, state.Orchestrates)
}

// Function calls an execution function on hosts. It fails on a host where the function fails or returns False. A dry run does not call it.
type Function struct {
	Name string `arg:"name,required"` // The function, such as cmd.run.
	targeting
	Args         data.Value `arg:"arg"`           // A list of its arguments. An item KEY=VALUE is a keyword argument.
	Keywords     *data.Map  `arg:"kwarg"`         // A map of its keyword arguments.
	FailFunction string     `arg:"fail_function"` // A function on the controller that is given each host's value, and returns whether that is a success.
	_            struct{}   `unknown:"warn"`
}

// Validate implements [state.Validator].
func (s Function) Validate() error {
	_, isText := s.Args.(string)
	if _, isList := data.Items(s.Args); s.Args != nil && !isText && !isList {
		return errors.Join(fmt.Errorf(`the argument "arg" must be a list, not %s`, data.TypeName(s.Args)), s.validate())
	}
	return s.validate()
}

// Warnings implements [state.Warner].
func (s Function) Warnings() []string {
	if _, isText := s.Args.(string); isText {
		return []string{"arg is text, so it is split at spaces, as in Salt; write it as a list"}
	}
	return nil
}

// Calls implements [state.Caller], so that a fail_function which does not exist is found before the first step.
func (s Function) Calls() []state.Call {
	if s.FailFunction == "" {
		return nil
	}
	return []state.Call{{Function: s.FailFunction, Args: arg.Of("__slot__:the host's value")}}
}

func (s Function) job() controller.Job {
	items, _ := data.Items(s.Args)
	if text, isText := s.Args.(string); isText {
		items, _ = data.Items(data.From(strings.Fields(text)))
	}
	return controller.Job{Function: s.Name, Args: saltrun.HostArgs(items, s.Keywords), LetFinish: !module.Lookup(s.Name).Is(module.CompilesStates)}
}

func (s Function) check(ctx context.Context, env *saltrun.Env) error {
	return s.checkJob(ctx, env, s.job())
}

// Plan implements [state.State].
func (s Function) Plan(ctx context.Context, env *module.Env) (*state.Plan, error) {
	return plan(ctx, env.Test, "call "+s.Name, func(a attempt, p *state.Plan) error {
		if env.Test {
			return s.predict(a, p)
		}
		results, err := a.runJob(env, s.targeting, s.job())
		if err != nil {
			return err
		}
		values := new(data.Map)
		for i := range results {
			if result := &results[i]; result.Status != controller.Skipped {
				s.weigh(ctx, env, result)
				values.Set(result.ID, result.Value)
			}
		}
		a.record(results)
		p.Changes.Set("ret", values)
		ids := idsByStatus(results)
		p.Comment = strings.TrimSpace(s.judge(p, results) + naming(ids, s.Name+" ran on", controller.Changed) + naming(ids, s.Name+" ran on", controller.OK))
		return nil
	})
}

// acted is the status of a host on which the function has succeeded.
func (s Function) acted() controller.Status {
	if f := module.Lookup(s.Name); f == nil || f.Reach == module.ChangesHost {
		return controller.Changed
	}
	return controller.OK
}

func (s Function) predict(a attempt, p *state.Plan) error {
	hosts, err := a.pick(s.targeting)
	if err != nil {
		return err
	}
	var results []controller.Result
	for _, host := range hosts {
		result := controller.Result{ID: host.ID, Status: s.acted(), Value: "would be called", Dry: true}
		if host.Err != nil {
			result = controller.Result{ID: host.ID, Status: controller.Unreachable, Errors: []string{a.env.Site.Secrets.Hide(host.Err.Error())}}
		}
		results = append(results, result)
	}
	a.record(results)
	start := s.Name + " would run on"
	if s.Subset > 0 {
		start += fmt.Sprintf(" %d of", s.Subset)
	}
	p.Outcome = state.Pending
	p.Comment = strings.TrimSpace(s.judge(p, results) + naming(idsByStatus(results), start, s.acted()))
	// Salt predicts no changes here, which would keep what reacts to the step out of a dry run.
	p.Changes.Set("pending", p.Comment)
	return nil
}

// weigh lets the value that a host has returned count towards its status.
func (s Function) weigh(ctx context.Context, env *module.Env, result *controller.Result) {
	if result.Failed() {
		return
	}
	var err error
	if result.Value == false {
		err = errors.New(s.Name + " returned False")
	} else if s.FailFunction != "" {
		var passed data.Value
		if passed, err = env.Call(ctx, s.FailFunction, arg.Of(data.Clone(result.Value))); err == nil && !data.Truth(passed) {
			err = errors.New(s.FailFunction + " did not accept the value")
		}
	}
	if err != nil {
		result.Status, result.Errors = controller.Failed, []string{env.Secrets.Hide(err.Error())}
	} else if result.Status == controller.OK {
		result.Status = s.acted()
	}
}
