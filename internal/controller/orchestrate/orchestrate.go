// Package orchestrate runs orchestration SLS. Their states run on the controller, on the same engine as a host's,
// and those of the module salt, the steps, run jobs on hosts.
//
// Tested over SSH, and with a rolling release behind HAProxy on systemd hosts. These states work only under
// xssh --run state.orchestrate.
package orchestrate

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/controller/saltrun"
)

func init() {
	for _, name := range []string{"state.orchestrate", "state.orch", "state.sls"} {
		saltrun.Register(name, orchestrateArgs{}, orchestrate, saltrun.RunsStates, saltrun.Predicts)
	}
	for _, name := range []string{"state.orchestrate_show_sls", "state.orch_show_sls"} {
		saltrun.Register(name, orchestrateArgs{}, showSLS, saltrun.Offline, saltrun.ShowsSecrets)
	}
	saltrun.Register("state.check", orchestrateArgs{}, check, saltrun.Offline, saltrun.ReportsWarnings)
}

type orchestrateArgs struct {
	Mods      arg.Words  `arg:"mods,required"`     // The SLS names of the orchestration.
	Saltenv   string     `arg:"saltenv"`           // The environment of the SLS.
	Test      data.Value `arg:"test,keyword"`      // Only predict the changes.
	Exclude   data.Value `arg:"exclude,keyword"`   // SLS names, or a list of {sls: NAME} and {id: ID}, to leave out.
	Pillar    *data.Map  `arg:"pillar,keyword"`    // Data to lay over the controller's pillar.
	Pillarenv string     `arg:"pillarenv,keyword"` // The environment of the pillar.
	_         struct{}   `unsupported:"pillar_enc" inert:"orchestration_jid,queue"`
}

func (a orchestrateArgs) Validate() error {
	if len(a.Mods) == 0 {
		return errors.New("the list of SLS names is empty")
	}
	return nil
}

// compile returns nil, or what it had got so far, with an error.
func (a orchestrateArgs) compile(ctx context.Context, env *saltrun.Env) (*controller.OwnRun, error) {
	c, err := env.Fleet.Controller(ctx)
	if err != nil {
		return nil, err
	}
	if env.Dry {
		a.Test = true
	}
	return c.CompileOwn(ctx, controller.OwnRequest{
		Mods: a.Mods, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv, Test: a.Test, Exclude: a.Exclude, Pillar: a.Pillar,
		Offline: env.Offline, Runners: env.Ask,
	})
}

// orchestrate compiles an orchestration, checks every step, and runs them.
func orchestrate(ctx context.Context, env *saltrun.Env, a orchestrateArgs) (data.Value, error) {
	own, err := a.compile(ctx, env)
	if own == nil {
		return nil, err
	}
	if own.Env.Test && len(env.Within) == 0 {
		env.Journal.MarkDry()
	}
	r := newRun(ctx, env, own)
	if err == nil {
		err = r.checkSteps(ctx)
	}
	if err == nil {
		err = r.apply(ctx)
	}
	var result data.Value = r.returns
	switch {
	case err != nil && r.returns.Len() == 0 && ctx.Err() == nil:
		result, err = messages(env, err), saltrun.ErrFailed
		r.recordRefusal(a.Mods, result)
	case err != nil, r.failed:
		err = saltrun.ErrFailed // the steps that did not start say why
	}
	retcode := 0
	if err != nil {
		retcode = 1
	}
	return data.NewMap("data", data.NewMap(own.Env.ID, result), "outputter", "highstate", "retcode", retcode), err
}

// messages returns each error's text, with secrets hidden.
func messages(env *saltrun.Env, err error) *data.List {
	texts := new(data.List)
	for _, single := range diag.Split(err) {
		texts.Append(env.Site.Secrets.Hide(single.Error()))
	}
	return texts
}

// showSLS shows the rendered declarations, under the controller's id.
func showSLS(ctx context.Context, env *saltrun.Env, a orchestrateArgs) (data.Value, error) {
	own, err := a.compile(ctx, env)
	if own == nil {
		return nil, err
	}
	if err == nil {
		var shown data.Value
		if shown, err = own.High.Show(); err == nil {
			return data.NewMap(own.Env.ID, shown), nil
		}
	}
	return data.NewMap(own.Env.ID, messages(env, err)), saltrun.ErrFailed
}
