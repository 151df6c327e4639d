package controller

import (
	"context"
	"errors"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/pillar"
)

func init() {
	const looks = module.CompilesStates | module.Offline
	command("state.show_top", runArgs{}, showTop, looks)
	command("state.explain_top", runArgs{}, explainTop, looks)
	command("state.show_highstate", runArgs{}, showHighstate, looks)
	command("state.show_sls", slsArgs{}, showSLS, looks)
	command("state.show_lowstate", runArgs{}, showLowstate, looks)
	command("state.show_low_sls", slsArgs{}, showLowSLS, looks)
	command("state.show_states", runArgs{}, showStates, looks)
	command("pillar.explain", explainArgs{Delimiter: ":"}, explainPillar, module.Offline)
	command("inventory.show", struct{}{}, showInventory, module.Offline)
}

// showTop shows which SLS the host gets, for each environment.
//
//manual:idle test queue concurrent failhard exclude
func showTop(ctx context.Context, h *hostRun, a runArgs) (data.Value, error) {
	got, err := h.runStates(ctx, a.request().upTo(topStage))
	return orError(got.top, err)
}

// explainTop shows, for each SLS, the top file line or top module that assigned it.
//
//manual:idle test queue concurrent failhard exclude
func explainTop(ctx context.Context, h *hostRun, a runArgs) (data.Value, error) {
	got, err := h.runStates(ctx, a.request().upTo(topStage))
	return orError(got.explained, err)
}

// orError returns no value beside an error, so that the error is what gets printed.
func orError[T any](value T, err error) (data.Value, error) {
	if err != nil {
		return nil, err
	}
	return value, nil
}

// showHighstate shows the rendered declarations of the highstate.
//
//manual:idle test queue concurrent failhard
func showHighstate(ctx context.Context, h *hostRun, a runArgs) (data.Value, error) {
	return showSLS(ctx, h, slsArgs{runArgs: a})
}

// showSLS shows the rendered declarations of the named SLS.
//
//manual:idle test queue concurrent failhard
func showSLS(ctx context.Context, h *hostRun, a slsArgs) (data.Value, error) {
	return showRendered(ctx, h, a, (*compile.High).Show)
}

// showLowstate shows the compiled chunks of the highstate, in order.
//
//manual:idle test queue concurrent failhard
func showLowstate(ctx context.Context, h *hostRun, a runArgs) (data.Value, error) {
	return showRendered(ctx, h, slsArgs{runArgs: a}, (*compile.High).ShowLowstate)
}

// showLowSLS shows the chunks of the named SLS, in order, before extend, exclude and the _in requisites take effect.
//
//manual:idle test queue concurrent failhard exclude
func showLowSLS(ctx context.Context, h *hostRun, a slsArgs) (data.Value, error) {
	return showRendered(ctx, h, a, (*compile.High).ShowLowSLS)
}

func showRendered[T any](ctx context.Context, h *hostRun, a slsArgs, describe func(*compile.High) (T, error)) (data.Value, error) {
	got, err := h.runStates(ctx, a.request().upTo(renderStage))
	if errors.Is(err, errNoStates) {
		got.high = new(compile.High)
	} else if err != nil {
		return nil, err
	}
	return orError(describe(got.high))
}

// showStates lists the SLS that the highstate would run, includes and all.
//
//manual:idle test queue concurrent failhard
func showStates(ctx context.Context, h *hostRun, a runArgs) (data.Value, error) {
	got, err := h.runStates(ctx, a.request().upTo(compileStage))
	if err != nil && !errors.Is(err, errNoStates) {
		return nil, err
	}
	names := new(data.Map)
	for _, chunk := range got.chunks {
		names.Set(chunk.Low.Get("__sls__"), true)
	}
	return data.NewList(names.Keys()...), nil
}

type explainArgs struct {
	Key       string `arg:"key,required" complete:"pillar key"` // The path of a pillar key, such as app:port.
	Delimiter string `arg:"delimiter"`                          // What separates the steps of the path.
	scope
}

// explainPillar shows a pillar key's value, and each source that set it, in merge order.
func explainPillar(ctx context.Context, h *hostRun, a explainArgs) (data.Value, error) {
	target, err := h.connect(ctx)
	if err == nil {
		target, err = a.applyTo(target, h.site)
	}
	if err != nil {
		return nil, err
	}
	return orError(pillar.Explain(ctx, h.pillar, h.siteEnv(target), data.Clone(a.Pillar), a.Key, a.Delimiter))
}

// showInventory shows a host's groups, sources and roster fields, less secrets, without connecting.
func showInventory(_ context.Context, h *hostRun, _ struct{}) (data.Value, error) {
	if h.host.Err != nil {
		return nil, h.host.Err
	}
	return h.host.Describe()
}
