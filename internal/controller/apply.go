package controller

import (
	"context"
	"errors"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	command("state.apply", needsHost, applyArgs{}, (*visit).apply)
	command("state.test", needsHost, applyArgs{}, (*visit).dryRun)
	command("state.highstate", needsHost, highstateArgs{}, (*visit).highstate)
	command("state.sls", needsHost, slsArgs{}, (*visit).sls)
	command("state.sls_id", needsHost, idArgs{}, (*visit).slsID)
	command("state.top", needsHost, topArgs{}, (*visit).top)
	command("state.single", needsHost, singleArgs{}, (*visit).single)
	command("state.high", needsHost, highArgs{}, (*visit).applyData)
}

type highstateArgs struct {
	runArgs
	Whitelist arg.Words `arg:"whitelist,keyword"` // Apply only these of the assigned SLS.
	_         struct{}  `unsupported:"force"`
}

// highstate applies the states that the top assigns.
func (v *visit) highstate(ctx context.Context, a highstateArgs) (data.Value, error) {
	return v.applySelection(ctx, selection{whitelist: a.Whitelist}, a.runArgs)
}

type applyArgs struct {
	Mods arg.Words `arg:"mods"` // SLS names; without any, those that the top assigns.
	highstateArgs
}

func (a applyArgs) selection() selection { return selection{mods: a.Mods, whitelist: a.Whitelist} }

// apply applies the named SLS, or the highstate.
func (v *visit) apply(ctx context.Context, a applyArgs) (data.Value, error) {
	return v.applySelection(ctx, a.selection(), a.runArgs)
}

// dryRun is state.apply with test=True.
func (v *visit) dryRun(ctx context.Context, a applyArgs) (data.Value, error) {
	a.Test = true
	return v.apply(ctx, a)
}

type slsArgs struct {
	Mods arg.Words `arg:"mods,required"` // SLS names.
	runArgs
}

// sls applies the named SLS.
func (v *visit) sls(ctx context.Context, a slsArgs) (data.Value, error) {
	return v.applySelection(ctx, selection{mods: a.Mods}, a.runArgs)
}

type topArgs struct {
	File string `arg:"topfn,required"` // The top file, relative to the file roots.
	runArgs
}

// top applies the states that another top file assigns.
func (v *visit) top(ctx context.Context, a topArgs) (data.Value, error) {
	return v.applySelection(ctx, selection{topFile: a.File}, a.runArgs)
}

type idArgs struct {
	ID string `arg:"id_|id,required"` // The state id.
	slsArgs
}

// slsID applies one id of the named SLS, and what it requires.
func (v *visit) slsID(ctx context.Context, a idArgs) (data.Value, error) {
	chunks, err := v.chunks(ctx, selection{mods: a.Mods}, a.runArgs)
	if err != nil {
		return nil, err
	}
	return v.execute(ctx, chunks, a.ID, a.runArgs)
}

type singleArgs struct {
	Function string `arg:"fun,required"`  // The state function, such as pkg.installed.
	Name     string `arg:"name,required"` // Its name argument.
	modeArgs
	Arguments *data.Map `arg:"kwargs,extra"` // Its other arguments.
}

// single applies one state, given on the command line.
func (v *visit) single(ctx context.Context, a singleArgs) (data.Value, error) {
	if !strings.Contains(a.Function, ".") {
		return nil, state.Unknown(a.Function)
	}
	arguments := new(data.List)
	for key, value := range a.Arguments.All() {
		arguments.Append(data.NewMap(key, value))
	}
	return v.applyData(ctx, highArgs{Data: data.NewMap(a.Name, data.NewMap(a.Function, arguments)), runArgs: runArgs{modeArgs: a.modeArgs}})
}

type highArgs struct {
	Data *data.Map `arg:"data,required"` // Declarations, as an SLS file holds them.
	runArgs
}

// applyData applies declarations given on the command line.
func (v *visit) applyData(ctx context.Context, a highArgs) (data.Value, error) {
	w, err := v.prepare(ctx, a.runArgs)
	if err != nil {
		return nil, err
	}
	high, err := compile.FromData(data.Clone(a.Data))
	if err == nil && a.Exclude != nil {
		err = high.Exclude(data.Clone(a.Exclude))
	}
	if err != nil {
		return nil, err
	}
	chunks, err := high.Chunks()
	if err = errors.Join(err, v.grainFault()); err != nil {
		return nil, err
	}
	if w.sls.Saltenv != "" {
		for _, chunk := range chunks {
			chunk.Low.Set("__env__", w.sls.Saltenv)
		}
	}
	return v.execute(ctx, chunks, "", a.runArgs)
}

func (v *visit) applySelection(ctx context.Context, s selection, a runArgs) (data.Value, error) {
	chunks, err := v.chunks(ctx, s, a)
	if errors.Is(err, errNoStates) {
		return data.NewMap("no_|-states_|-states_|-None", failure("No States", err.Error(), 0)), err
	}
	if err != nil {
		return nil, err
	}
	return v.execute(ctx, chunks, "", a)
}
