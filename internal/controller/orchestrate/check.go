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
	"github.com/xssh/xssh/internal/runner/engine"
	"github.com/xssh/xssh/internal/salt/outcome"
	"github.com/xssh/xssh/internal/salt/state"
	"github.com/xssh/xssh/roster"
)

// findings is what a check has come to so far.
type findings struct {
	steps, states  int
	errs, warnings []error
}

// check compiles an orchestration without connecting, and for each host of each step the SLS that the step names.
func check(ctx context.Context, env *saltrun.Env, a orchestrateArgs) (data.Value, error) {
	offline := *env
	offline.Offline = true
	if _, err := env.Fleet.Controller(ctx); err != nil {
		return nil, err
	}
	var f findings
	f.orchestration(ctx, &offline, a)
	warnings := messages(env, errors.Join(f.warnings...))
	for _, warning := range outcome.Texts(warnings) {
		if env.Strict {
			f.errs = append(f.errs, errors.New("warning: "+warning))
		} else {
			env.Log.Warn(warning)
		}
	}
	if err := errors.Join(f.errs...); err != nil {
		return messages(env, err), saltrun.ErrFailed
	}
	summary := data.NewMap("steps", f.steps, "states", f.states)
	if len(warnings.Items) > 0 {
		summary.Set("warnings", warnings)
	}
	return summary, nil
}

func (f *findings) orchestration(ctx context.Context, env *saltrun.Env, a orchestrateArgs) {
	own, err := a.compile(ctx, env)
	if f.errs = append(f.errs, err); own == nil || own.High == nil {
		return
	}
	f.steps += len(own.Chunks)
	warnings, err := engine.Check(ctx, own.Env, own.Chunks, engine.Limits{})
	f.errs, f.warnings = append(f.errs, err), append(f.warnings, warnings...)
	r := newRun(ctx, env, own)
	for _, chunk := range own.Chunks {
		s := r.stepOf(chunk)
		if s == nil {
			continue
		}
		if err := s.check(ctx, env); err != nil {
			f.errs = append(f.errs, locate(chunk, err))
			continue
		}
		if aimed, ok := s.(interface{ aim() targeting }); ok && len(aimed.aim().Target) > 0 {
			hosts := f.hosts(ctx, env, chunk, aimed.aim())
			if states, ok := s.(States); ok && hosts != nil {
				f.hostStates(ctx, env, chunk, states, hosts)
			}
		}
		if caller, ok := s.(interface{ calls() []call }); ok {
			f.nested(ctx, env, chunk, caller.calls())
		}
	}
}

// hosts returns those of a step's hosts that the roster has.
func (f *findings) hosts(ctx context.Context, env *saltrun.Env, chunk state.Chunk, t targeting) []*roster.Host {
	hosts, err := env.Fleet.Opened().Pick(ctx, t.target(), true)
	if errors.Is(err, controller.ErrUnseen) || errors.Is(err, controller.ErrNoHost) && !t.Expect.Or(true) {
		f.warnings = append(f.warnings, locate(chunk, err))
		return nil
	}
	f.errs = append(f.errs, locate(chunk, err))
	var usable []*roster.Host
	for _, host := range hosts {
		if host.Err != nil {
			f.errs = append(f.errs, locate(chunk, fmt.Errorf("%s: %w", host.ID, host.Err)))
		} else {
			usable = append(usable, host)
		}
	}
	return usable
}

// hostStates reports each fault in a step's SLS once, with the hosts that have it.
func (f *findings) hostStates(ctx context.Context, env *saltrun.Env, chunk state.Chunk, s States, hosts []*roster.Host) {
	job := controller.Job{Target: s.target(), Hosts: hosts, Function: "state.check", Args: arg.List{Keywords: s.selection()}, Offline: true}
	step := env.StepID(env.Site.Secrets.Hide(chunk.Low.Text("__id__")))
	results, err := env.Run(ctx, step, job)
	f.errs = append(f.errs, locate(chunk, err))
	shared := func(textsOf func(controller.Result) []string) (errs []error) {
		var texts []string
		ids := map[string][]string{}
		for _, result := range results {
			for _, text := range textsOf(result) {
				if ids[text] == nil {
					texts = append(texts, text)
				}
				ids[text] = append(ids[text], result.ID)
			}
		}
		for _, text := range texts {
			errs = append(errs, locate(chunk, fmt.Errorf("on %s: %s", strings.Join(slices.Compact(ids[text]), ", "), text)))
		}
		return errs
	}
	f.errs = append(f.errs, shared(func(r controller.Result) []string { return r.Errors })...)
	f.warnings = append(f.warnings, shared(func(r controller.Result) []string { return r.Warnings })...)
	for _, result := range results {
		summary, _ := result.Value.(*data.Map)
		count, _ := summary.Get("states").(int64)
		f.states += int(count)
	}
}

// nested checks the orchestrations that a step calls.
func (f *findings) nested(ctx context.Context, env *saltrun.Env, chunk state.Chunk, calls []call) {
	for _, c := range calls {
		function, _ := env.Find(c.function) // the step's own check has found it, and bound its arguments
		a, isOrchestration := function.Defaults.(orchestrateArgs)
		if _, err := arg.Bind(&a, c.args); err != nil || !isOrchestration {
			continue
		}
		inner, err := env.Inside(chunk.Low.Text("__id__"))
		if err != nil {
			f.errs = append(f.errs, locate(chunk, err))
			return
		}
		f.orchestration(ctx, inner, a)
	}
}
