package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/statetop"
)

func init() {
	command("state.show_top", worksOffline, runArgs{}, (*visit).showTop)
	command("state.explain_top", worksOffline, runArgs{}, (*visit).explainTop)
	command("state.show_highstate", worksOffline, runArgs{}, (*visit).showHighstate)
	command("state.show_sls", worksOffline, slsArgs{}, (*visit).showSLS)
	command("state.show_lowstate", worksOffline, runArgs{}, (*visit).showLowstate)
	command("state.show_low_sls", worksOffline, slsArgs{}, (*visit).showLowSLS)
	command("state.show_states", worksOffline, runArgs{}, (*visit).showStates)
	command("state.check", worksOffline, applyArgs{}, (*visit).check)
	command("pillar.explain", worksOffline, explainArgs{Delimiter: ":"}, (*visit).explainPillar)
	command("inventory.show", worksOffline, struct{}{}, (*visit).showInventory)
	command("inventory.status", needsHost, applyArgs{}, (*visit).drift)
}

// showTop shows which SLS the host gets, for each environment.
func (v *visit) showTop(ctx context.Context, a runArgs) (data.Value, error) {
	return v.describeTop(ctx, a, (*statetop.Top).Matches)
}

// explainTop shows, for each SLS, the top file line or top module that assigned it.
func (v *visit) explainTop(ctx context.Context, a runArgs) (data.Value, error) {
	return v.describeTop(ctx, a, (*statetop.Top).Explain)
}

func (v *visit) describeTop(ctx context.Context, a runArgs, describe func(*statetop.Top) *data.Map) (data.Value, error) {
	w, err := v.prepare(ctx, a)
	if err != nil {
		return nil, err
	}
	top, err := v.run.tops.Preview(ctx, w.top)
	if err != nil {
		return nil, err
	}
	return describe(top), nil
}

// showHighstate shows the rendered declarations of the highstate.
func (v *visit) showHighstate(ctx context.Context, a runArgs) (data.Value, error) {
	return v.showSLS(ctx, slsArgs{runArgs: a})
}

// showSLS shows the rendered declarations of the named SLS.
func (v *visit) showSLS(ctx context.Context, a slsArgs) (data.Value, error) {
	return show(ctx, v, a, (*compile.High).Show)
}

// showLowstate shows the compiled chunks of the highstate, in order.
func (v *visit) showLowstate(ctx context.Context, a runArgs) (data.Value, error) {
	return show(ctx, v, slsArgs{runArgs: a}, (*compile.High).ShowLowstate)
}

// showLowSLS shows the chunks of the named SLS, in order, before extend, exclude and the _in requisites take effect.
func (v *visit) showLowSLS(ctx context.Context, a slsArgs) (data.Value, error) {
	return show(ctx, v, a, (*compile.High).ShowLowSLS)
}

// showStates lists the SLS that the highstate would run, includes and all.
func (v *visit) showStates(ctx context.Context, a runArgs) (data.Value, error) {
	return show(ctx, v, slsArgs{runArgs: a}, func(high *compile.High) (*data.List, error) {
		chunks, err := high.Chunks()
		shown := new(data.List)
		for _, chunk := range chunks {
			if sls := chunk.Low.Get("__sls__"); !slices.Contains(shown.Items, sls) {
				shown.Append(sls)
			}
		}
		return shown, err
	})
}

func show[T any](ctx context.Context, v *visit, a slsArgs, describe func(*compile.High) (T, error)) (data.Value, error) {
	w, err := v.prepare(ctx, a.runArgs)
	if err != nil {
		return nil, err
	}
	high, err := v.high(ctx, w, selection{mods: a.Mods}, a.runArgs)
	if errors.Is(err, errNoStates) {
		high = new(compile.High)
	} else if err != nil {
		return nil, err
	}
	shown, err := describe(high)
	if err != nil {
		return nil, err
	}
	return shown, nil
}

// check compiles the states, then checks their functions, arguments, requisites
// and salt:// sources. It reports all faults at once and changes nothing.
func (v *visit) check(ctx context.Context, a applyArgs) (data.Value, error) {
	w, err := v.prepare(ctx, a.runArgs)
	if err != nil {
		return nil, err
	}
	high, loadErr := v.high(ctx, w, a.selection(), a.runArgs)
	if high == nil {
		return nil, loadErr
	}
	chunks, compileErr := high.Chunks()
	onHost := *w.sls
	onHost.Files = v.run.hostFiles()
	warnings, checkErr := engine.Check(ctx, &onHost, chunks)
	if err := errors.Join(loadErr, compileErr, checkErr); err != nil {
		return nil, err
	}
	summary := data.NewMap("states", len(chunks))
	if len(warnings) > 0 {
		summary.Set("warnings", v.run.messages(errors.Join(warnings...)))
	}
	return summary, nil
}

// drift sets what is wanted beside what is there: a status of in_sync, drifted,
// failed or unreachable, and the ids of the pending states. It changes nothing.
func (v *visit) drift(ctx context.Context, a applyArgs) (data.Value, error) {
	value, err := v.dryRun(ctx, a)
	returns, _ := value.(*data.Map)
	pending, failing := new(data.Map), new(data.Map)
	for _, entry := range returns.All() {
		ret := entry.(*data.Map)
		switch id, verdict := ret.Text("__id__"), outcome.VerdictOf(ret); {
		case id == "":
		case verdict == outcome.Pending:
			pending.Set(id, true)
		case verdict == outcome.Failed:
			failing.Set(id, ret.Get("comment"))
		}
	}
	summary := data.NewMap("status", "in_sync", "pending", pending.Keys())
	if failing.Len() > 0 {
		summary.Set("failed", failing)
	}
	switch {
	case err != nil:
		summary.Update(data.NewMap("status", failureStatus(err), "errors", v.run.messages(err)))
	case v.status == report.Failed:
		summary.Set("status", "failed")
	case pending.Len() > 0:
		summary.Set("status", "drifted")
	default:
		v.status = report.OK // what a dry run reports as done, such as setting a variable, is no drift
	}
	return summary, err
}

type explainArgs struct {
	Key       string `arg:"key,required"` // The path of a pillar key, such as app:port.
	Delimiter string `arg:"delimiter"`    // What separates the steps of the path.
	scope
}

// explainPillar shows a pillar key's value, and each source that set it, in merge order.
func (v *visit) explainPillar(ctx context.Context, a explainArgs) (data.Value, error) {
	target, err := v.scoped(ctx, a.scope)
	if err != nil {
		return nil, err
	}
	explanation, err := v.run.pillar.Explain(ctx, target, data.Clone(a.Pillar), a.Key, a.Delimiter)
	if err != nil {
		return nil, err
	}
	return explanation, nil
}

// showInventory shows a host's groups, sources and roster fields, less secrets, without connecting.
func (v *visit) showInventory(context.Context, struct{}) (data.Value, error) {
	if v.host.Fault != nil {
		return nil, v.host.Fault
	}
	description := v.host.Describe()
	groups, err := v.run.GroupsOf(v.host)
	description.Set("groups", groups)
	return description, err
}
