package controller

import (
	"context"
	"errors"
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/plugin"
)

func init() {
	command("state.check", checkArgs{}, check, module.CompilesStates, module.Offline, module.SharedErrors, module.ReportsWarnings)
}

type checkArgs struct {
	applyArgs
	TopFile string `arg:"topfn,keyword"` // Check what this top file assigns, as state.top would apply it.
}

func (a checkArgs) request() request {
	want := a.applyArgs.request()
	want.topFile = a.TopFile
	return want
}

// check compiles the states, then checks their functions, arguments, requisites, salt://
// sources and file templates. It reports all faults at once and changes nothing.
// With salt_python it lists what is borrowed.
//
//manual:idle test queue concurrent failhard
func check(ctx context.Context, h *hostRun, a checkArgs) (data.Value, error) {
	ctx, whileRendering := plugin.TrackBorrowed(ctx)
	got, err := h.runStates(ctx, a.request().upTo(compileStage))
	if got.high == nil {
		return nil, err
	}
	onHost := *got.env.sls
	onHost.Files = h.hostFiles()
	limits := engine.Limits{Offline: h.job.Offline, NeverSeen: h.neverSeen, NoPillar: !namesPillar(h.site.Config.Opts)}
	warnings, checkErr := engine.Check(ctx, &onHost, got.chunks, limits)
	h.warnings = h.messages(errors.Join(warnings...))
	summary := data.NewMap("states", len(got.chunks))
	if borrowed := append(engine.Borrowed(ctx, &onHost, got.chunks), whileRendering()...); len(borrowed) > 0 {
		slices.Sort(borrowed)
		summary.Set("borrowed", slices.Compact(borrowed))
	}
	return orError(summary, errors.Join(err, checkErr))
}

// namesPillar is false only for a config that has turned the pillar off, as one for CI may.
func namesPillar(opts *data.Map) bool {
	for _, dirs := range opts.Map("pillar_roots").All() {
		if data.Truth(dirs) {
			return true
		}
	}
	return data.Truth(opts.Get("ext_pillar"))
}
