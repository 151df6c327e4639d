package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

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
