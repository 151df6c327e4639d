package controller

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	command("state.apply", applyArgs{}, applySLS, module.CompilesStates)
	command("state.test", applyArgs{}, dryRun, module.CompilesStates, module.AlwaysDry)
	command("state.highstate", highstateArgs{}, highstate, module.CompilesStates)
	command("state.sls", slsArgs{}, sls, module.CompilesStates)
	command("state.sls_id", idArgs{}, slsID, module.CompilesStates)
	command("state.top", topArgs{}, applyTop, module.CompilesStates)
	command("state.single", singleArgs{}, single, module.CompilesStates, module.NamesStates)
	command("state.high", highArgs{}, applyData, module.CompilesStates)
}

// modeArgs is the arguments that all state functions take.
type modeArgs struct {
	// Never positional: a second SLS name after a space must not turn the run into a dry one.
	Test       data.Value    `arg:"test,keyword"`       // Only predict the changes.
	Queue      arg.Opt[bool] `arg:"queue,keyword"`      // Wait for another run on the host to end; by default, as state_queue says.
	Concurrent bool          `arg:"concurrent,keyword"` // Run beside another run on the host.
	Failhard   arg.Opt[bool] `arg:"failhard,keyword"`   // Stop at the first failure.
	scope
	_ struct{} `unsupported:"mock" inert:"sync_mods,state_events,extra_filerefs,orchestration_jid"`
}

// runArgs adds those that state.single must leave to its state.
type runArgs struct {
	modeArgs
	Exclude data.Value `arg:"exclude,keyword"` // SLS names, or a list of {sls: NAME} and {id: ID}, to leave out.
	_       struct{}   `unsupported:"cache,terse,env" inert:"cache_name"`
}

// requester is arguments that say which states are wanted.
type requester interface{ request() request }

func (a runArgs) request() request { return request{runArgs: a} }

type highstateArgs struct {
	runArgs
	Whitelist arg.Words `arg:"whitelist,keyword"` // Apply only these of the assigned SLS.
	_         struct{}  `unsupported:"force"`
}

func (a highstateArgs) request() request { return request{runArgs: a.runArgs, whitelist: a.Whitelist} }

// highstate applies the states that the top assigns.
func highstate(ctx context.Context, h *hostRun, a highstateArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, a.request()))
}

func returnsOf(got stages, err error) (data.Value, error) {
	if errors.Is(err, errNoStates) {
		return data.NewMap("no_|-states_|-states_|-None", failure("No States", err.Error(), 0)), err
	}
	return got.returns, err
}

type applyArgs struct {
	Mods arg.Words `arg:"mods"` // SLS names; without any, those that the top assigns.
	highstateArgs
}

func (a applyArgs) request() request {
	return request{runArgs: a.runArgs, mods: a.Mods, whitelist: a.Whitelist}
}

// applySLS applies the named SLS, or the highstate.
func applySLS(ctx context.Context, h *hostRun, a applyArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, a.request()))
}

// dryRun is state.apply with test=True.
//
//manual:idle test failhard
func dryRun(ctx context.Context, h *hostRun, a applyArgs) (data.Value, error) {
	return applySLS(ctx, h, a)
}

type slsArgs struct {
	Mods arg.Words `arg:"mods,required"` // SLS names.
	runArgs
}

func (a slsArgs) request() request { return request{runArgs: a.runArgs, mods: a.Mods} }

// sls applies the named SLS.
func sls(ctx context.Context, h *hostRun, a slsArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, a.request()))
}

type topArgs struct {
	File string `arg:"topfn,required"` // The top file, relative to the file roots.
	runArgs
}

func (a topArgs) request() request { return request{runArgs: a.runArgs, topFile: a.File} }

// applyTop applies the states that another top file assigns.
func applyTop(ctx context.Context, h *hostRun, a topArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, a.request()))
}

type idArgs struct {
	ID string `arg:"id_|id,required"` // The state id.
	slsArgs
}

// slsID applies one id of the named SLS, and what it requires.
func slsID(ctx context.Context, h *hostRun, a idArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, request{runArgs: a.runArgs, mods: a.Mods, onlyID: a.ID}))
}

type singleArgs struct {
	Function string `arg:"fun,required"`  // The state function, such as pkg.installed.
	Name     string `arg:"name,required"` // Its name argument.
	modeArgs
	Arguments *data.Map `arg:"kwargs,extra"` // Its other arguments.
}

// single applies one state, given on the command line.
func single(ctx context.Context, h *hostRun, a singleArgs) (data.Value, error) {
	if !strings.Contains(a.Function, ".") {
		return nil, state.Unknown(a.Function)
	}
	arguments := new(data.List)
	for key, value := range a.Arguments.All() {
		arguments.Append(data.NewMap(key, value))
	}
	return returnsOf(h.runStates(ctx, request{runArgs: runArgs{modeArgs: a.modeArgs}, data: data.NewMap(a.Name, data.NewMap(a.Function, arguments))}))
}

type highArgs struct {
	Data *data.Map `arg:"data,required"` // Declarations, as an SLS file holds them.
	runArgs
}

// applyData applies declarations given on the command line.
func applyData(ctx context.Context, h *hostRun, a highArgs) (data.Value, error) {
	return returnsOf(h.runStates(ctx, request{runArgs: a.runArgs, data: a.Data}))
}

// Validate finds the keywords that were meant for state.single itself, and would be passed over by the state.
func (a singleArgs) Validate() error {
	var errs []error
	function := state.Lookup(a.Function)
	for key, value := range a.Arguments.All() {
		name := data.Str(key)
		meant := arg.SpecOf(reflect.TypeFor[modeArgs]()).Slip(name)
		switch {
		case function != nil && function.Spec().Knows(name):
		case module.AsksForDryRun(name, value):
			errs = append(errs, diag.Misspelt("argument", name, "test"))
		case meant != "" && meant != "test": // the engine can tell text= from a slip
			errs = append(errs, diag.Misspelt("argument", name, meant))
		}
	}
	return errors.Join(errs...)
}
