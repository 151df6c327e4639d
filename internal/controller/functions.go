package controller

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/cli/report"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// commands holds the functions that only the command line can call.
var commands = map[string]commandEntry{}

type commandEntry struct {
	use  offlineUse
	bind func(arg.List) (action, error)
}

type offlineUse bool

const (
	worksOffline offlineUse = true
	needsHost    offlineUse = false
)

func command[A any](name string, use offlineUse, defaults A, body func(*visit, context.Context, A) (data.Value, error)) {
	module.Declare(name, defaults, body)
	bind := func(args arg.List) (action, error) {
		bound := defaults
		if _, err := arg.Bind(&bound, args); err != nil {
			if len(args.Positional) > 1 && slices.Contains([]string{"state.apply", "state.sls", "state.test", "state.check"}, name) {
				return nil, fmt.Errorf("%s: %w; join SLS names with commas", name, err)
			}
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return func(v *visit, ctx context.Context) (data.Value, error) { return body(v, ctx, bound) }, nil
	}
	commands[name] = commandEntry{use: use, bind: bind}
}

func (r *Run) chooseAction() (action, error) {
	name := r.job.Function
	if r.job.Command != "" {
		return (*visit).runRaw, nil
	}
	if module.Lookup(name) == nil && !r.site.Plugins.Claims(name) {
		return nil, r.unknownFunction()
	}
	if r.job.Offline && !canRunOffline(name) {
		return nil, fmt.Errorf("%s needs the hosts, so it cannot run --offline", name)
	}
	if bind := commands[name].bind; bind != nil {
		return bind(r.job.Args)
	}
	s, args, err := takeScope(name, module.AsTyped(name, r.job.Args))
	return func(v *visit, ctx context.Context) (data.Value, error) { return v.callFunction(ctx, name, args, s) }, err
}

// unknownFunction tells apart the usual ways to get there.
func (r *Run) unknownFunction() error {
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
		return module.Unknown(name)
	}
	return fmt.Errorf("there is no function %q: %s", name, hint)
}

func canRunOffline(name string) bool {
	f := module.Lookup(name)
	return commands[name].use == worksOffline || f != nil && f.Reach == module.Pure && module.Family(name) != "test"
}

// takeScope removes the arguments by which a pillar function asks for another pillar.
func takeScope(name string, args arg.List) (scope, arg.List, error) {
	var s scope
	if module.Family(name) != "pillar" {
		return s, args, nil
	}
	taken := new(data.Map)
	args.Keywords = args.Keywords.Copy()
	for _, key := range []string{"pillar", "pillar_enc", "pillarenv", "saltenv"} {
		if value, ok := args.Keywords.Lookup(key); ok {
			taken.Set(key, value)
			args.Keywords.Delete(key)
		}
	}
	if _, err := arg.Bind(&s, arg.List{Keywords: taken}); err != nil {
		return s, args, fmt.Errorf("%s: %w", name, err)
	}
	return s, args, nil
}

// These never read the pillar, so they work while it is broken, and the host is not sent it.
var blindToPillar = []string{"test", "cmd", "grains", "network", "status", "sys", "saltutil"}

func (v *visit) callFunction(ctx context.Context, name string, args arg.List, s scope) (data.Value, error) {
	blind := !v.run.site.Plugins.Claims(name) && slices.Contains(blindToPillar, module.Family(name)) && !args.Keywords.Has("template") &&
		!strings.HasPrefix(name, "cmd.script")
	w, err := v.look(ctx, s, !blind)
	if err != nil {
		return nil, err
	}
	if err := v.brief(w); err != nil {
		return nil, err
	}
	call := w.sls.Call
	if module.Family(name) == "test" {
		call = v.callHost
	}
	defer v.run.timed(v.host, name)()
	ctx, failed := module.TrackFailure(ctx)
	own := arg.List{Positional: data.Clone(data.Tuple(args.Positional)), Keywords: data.Clone(args.Keywords)}
	value, err := call(ctx, name, own)
	if failed() || reportsFailure(name, value) {
		v.status = report.Failed
	}
	// Lazy grains must be read while the host is still connected.
	return settled(value), err
}

// reportsFailure is Salt's rule that a map with a false "result" or "success" is a failure.
// It spares the functions that only read back the user's data.
func reportsFailure(function string, value data.Value) bool {
	m, _ := value.(*data.Map)
	if slices.Contains([]string{"pillar", "grains", "config", "mine"}, module.Family(function)) {
		return false
	}
	return m.Has("result") && !data.Truth(m.Get("result")) || m.Has("success") && !data.Truth(m.Get("success"))
}

// settled reads every lazy value.
func settled(value data.Value) data.Value {
	if m, ok := value.(*data.Map); ok {
		for key, inner := range m.All() {
			m.Set(key, settled(inner))
		}
	}
	return value
}
