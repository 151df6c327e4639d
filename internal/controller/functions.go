package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// action is a job's function with its arguments bound. It may return both a value and an error.
type action func(context.Context, *hostRun) (data.Value, error)

// binder is the [module.Function.Command] of the controller's own functions.
type binder func(arg.List) (action, error)

// command registers a function that only the command line can call.
func command[A any](name string, defaults A, body func(context.Context, *hostRun, A) (data.Value, error), traits ...module.Traits) {
	module.Declare(name, defaults, body, traits...).Command = binder(func(args arg.List) (action, error) {
		bound := defaults
		if _, err := arg.Bind(&bound, args); err != nil {
			if params := arg.SpecOf(reflect.TypeFor[A]()).Params; len(args.Positional) > 1 && len(params) > 0 && params[0].Name == "mods" {
				return nil, fmt.Errorf("%s: %w; join SLS names with commas", name, err)
			}
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if validator, ok := any(bound).(state.Validator); ok {
			if err := validator.Validate(); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		}
		return func(ctx context.Context, h *hostRun) (data.Value, error) { return body(ctx, h, bound) }, nil
	})
}

func (r *jobRun) chooseAction() (action, error) {
	if err := r.refusePlaceholders(); err != nil {
		return nil, err
	}
	return r.bindAction()
}

func (r *jobRun) bindAction() (action, error) {
	name := r.job.Function
	switch {
	case r.job.Copy != nil:
		return r.job.Copy.run, errors.Join(r.checkCopy(), r.checkUndo())
	case r.job.Command != "":
		return runRaw, r.checkUndo()
	case r.function == nil && !r.site.Plugins.Claims(name):
		return nil, r.unknownFunction()
	case r.job.Offline && !r.function.WorksOffline():
		return nil, fmt.Errorf("%s needs the hosts, so it cannot run --offline", name)
	}
	if err := errors.Join(r.checkStream(), r.refuseDryRun(), r.checkUndo(), r.checkEnvironments()); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if r.function != nil && r.function.Command != nil {
		return r.function.Command.(binder)(r.job.Args)
	}
	s, args, err := takeScope(name, module.AsTyped(name, r.job.Args))
	return func(ctx context.Context, h *hostRun) (data.Value, error) { return h.callFunction(ctx, name, args, s) }, err
}

// unknownFunction tells apart the usual ways to get there.
func (r *jobRun) unknownFunction() error {
	name, target := r.job.Function, r.job.Target.Expression
	exists := func(path string) bool { _, err := os.Lstat(path); return err == nil }
	var hint string
	switch {
	case state.Lookup(name) != nil:
		hint = fmt.Sprintf("it is a state, to run as: state.single %s NAME", name)
	case exists(target) && exists(name):
		hint = "quote the target, as in '*', or the shell replaces it with the names of files"
	case module.Lookup(target) != nil:
		hint = fmt.Sprintf("name the hosts first, as in: xssh '*' %s", target)
	case !strings.Contains(name, "."):
		hint = "a shell command goes after cmd.run, in quotes"
	default:
		return (&module.Env{Custom: r.site.Plugins}).Missing(name)
	}
	return fmt.Errorf("there is no function %q: %s", name, hint)
}

// takeScope removes the arguments by which a pillar function asks for another pillar.
func takeScope(name string, args arg.List) (scope, arg.List, error) {
	var s scope
	function := module.Lookup(name)
	if !function.Is(module.OtherPillar) {
		return s, args, nil
	}
	own := arg.SpecOf(reflect.TypeOf(function.Defaults)).Params
	taken := new(data.Map)
	args.Keywords = args.Keywords.Copy()
	for _, key := range []string{"pillar", "pillar_enc", "pillarenv", "saltenv"} {
		// An argument that the function cannot do without is its own.
		required := slices.ContainsFunc(own, func(p arg.Param) bool { return p.Name == key && p.Required })
		if value, ok := args.Keywords.Lookup(key); ok && !required {
			taken.Set(key, value)
			args.Keywords.Delete(key)
		}
	}
	if _, err := arg.Bind(&s, arg.List{Keywords: taken}); err != nil {
		return s, args, fmt.Errorf("%s: %w", name, err)
	}
	return s, args, nil
}

// callFunction runs an execution function for the command line.
func (h *hostRun) callFunction(ctx context.Context, name string, args arg.List, s scope) (data.Value, error) {
	withPillar := !h.function.Is(module.NoPillar) || h.site.Plugins.Claims(name) || args.Keywords.Has("template")
	env, err := h.functionEnv(ctx, s, withPillar)
	if err != nil {
		return nil, err
	}
	if err := h.configureRunner(env); err != nil {
		return nil, err
	}
	call := env.sls.Call
	if h.function.Is(module.ProvesHost) {
		call = h.callHost
	}
	defer h.timed(h.host, name)()
	ctx, failed := module.TrackFailure(ctx)
	own := arg.List{Positional: data.Clone(data.Tuple(args.Positional)), Keywords: data.Clone(args.Keywords)}
	console, flush := h.newConsole()
	defer flush()
	if h.function.Is(module.RunsCommand) {
		ctx = module.WithConsole(ctx, console)
	}
	value, err := call(ctx, name, own)
	if err != nil && h.function.Is(module.EndsConnection) && ctx.Err() == nil && h.conn.session.Err() != nil {
		return "the connection ended before the host could confirm", nil
	}
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("%s: %w", name, causeOf(ctx))
	}
	if failed() || !h.function.Is(module.UserData) && reportsFailure(value) {
		h.status = Failed
	}
	// Lazy grains must be read while the host is still connected.
	return resolveLazy(value), cmp.Or(err, exitError(console.Status))
}

// functionEnv is the first stages of a run, for work that compiles no states: it connects, and may compile the pillar.
func (h *hostRun) functionEnv(ctx context.Context, s scope, withPillar bool) (*hostEnv, error) {
	target, err := h.connect(ctx)
	if err == nil {
		target, err = s.applyTo(target, h.site)
	}
	pillar := new(data.Map)
	if err == nil && withPillar {
		pillar, err = h.compilePillar(ctx, target, s.Pillar)
	}
	if err != nil {
		return nil, err
	}
	return h.buildEnv(target, pillar, s), nil
}

// reportsFailure is Salt's rule that a map with a false "result" or "success" is a failure.
func reportsFailure(value data.Value) bool {
	m, _ := value.(*data.Map)
	return m.Has("result") && !data.Truth(m.Get("result")) || m.Has("success") && !data.Truth(m.Get("success"))
}

// resolveLazy reads every lazy value.
func resolveLazy(value data.Value) data.Value {
	if m, ok := value.(*data.Map); ok {
		for key, inner := range m.All() {
			m.Set(key, resolveLazy(inner))
		}
	}
	return value
}
