package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compile"
	"github.com/xssh/xssh/internal/salt/state"
)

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

// selection says which SLS to compile: the named ones, or else the top's.
type selection struct {
	mods      []string
	topFile   string
	whitelist []string
}

// errNoStates is a highstate to which nothing is assigned.
var errNoStates = errors.New("neither the top file nor a master top assigns any states to this host")

// prepare returns the view for a state function, and briefs the runner with it.
func (v *visit) prepare(ctx context.Context, a runArgs) (*view, error) {
	w, err := v.look(ctx, a.scope, true)
	if err != nil {
		return nil, err
	}
	if a.Test != nil {
		w.set("test", meansDryRun(a.Test))
	} else if asksForDryRun(v.grains, w.sls.Pillar) {
		w.set("test", true)
	}
	if w.sls.Test {
		v.run.dry.Store(true)
	}
	if a.Failhard.Set {
		w.set("failhard", a.Failhard.Value)
	}
	return w, v.brief(w)
}

// meansDryRun reads test= as Salt does: anything but False, or nothing, is a dry run.
func meansDryRun(test data.Value) bool { return test != nil && test != false }

func (v *visit) assigned(ctx context.Context, w *view, s selection) (*data.Map, error) {
	if s.mods != nil {
		if len(s.mods) == 0 {
			return nil, errors.New("the list of SLS names is empty")
		}
		return data.NewMap(cmp.Or(w.sls.Saltenv, "base"), s.mods), nil
	}
	defer v.run.timed(v.host, "work out the top")()
	top, err := v.run.tops.Resolve(ctx, w.top, s.topFile)
	if err != nil {
		return nil, err
	}
	matches := new(data.Map)
	for saltenv, value := range top.Matches().All() {
		names, _ := data.Items(value)
		if s.whitelist != nil {
			names = slices.DeleteFunc(slices.Clone(names), func(name data.Value) bool {
				return !slices.ContainsFunc(s.whitelist, func(pattern string) bool { return glob.Match(pattern, data.Str(name)) })
			})
		}
		if len(names) > 0 {
			matches.Set(saltenv, names)
		}
	}
	if matches.Len() == 0 {
		return nil, fmt.Errorf("%w (file_roots is %s)", errNoStates, data.Repr(v.run.site.Config.Opts.Get("file_roots")))
	}
	return matches, nil
}

// high may return what did load beside an error.
func (v *visit) high(ctx context.Context, w *view, s selection, a runArgs) (*compile.High, error) {
	matches, err := v.assigned(ctx, w, s)
	if err != nil {
		return nil, err
	}
	defer v.run.timed(v.host, "render the states")()
	high, err := compile.Load(ctx, w.sls, matches)
	if high != nil && a.Exclude != nil {
		if excludeErr := high.Exclude(data.Clone(a.Exclude)); excludeErr != nil {
			err = errors.Join(err, fmt.Errorf("exclude: %w", excludeErr))
		}
	}
	return high, errors.Join(err, v.grainFault())
}

func (v *visit) chunks(ctx context.Context, s selection, a runArgs) ([]state.Chunk, error) {
	w, err := v.prepare(ctx, a)
	if err != nil {
		return nil, err
	}
	high, err := v.high(ctx, w, s, a)
	if err != nil {
		return nil, err
	}
	defer v.run.timed(v.host, "compile the states")()
	return high.Chunks()
}
