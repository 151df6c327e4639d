package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/arg"
	"github.com/xssh/xssh/internal/module"
	"github.com/xssh/xssh/internal/modules/cmd"
	"github.com/xssh/xssh/internal/report"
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
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return func(v *visit, ctx context.Context) (data.Value, error) { return body(v, ctx, bound) }, nil
	}
	commands[name] = commandEntry{use: use, bind: bind}
}

func init() {
	command("pillar.explain", worksOffline, explainArgs{Delimiter: ":"}, (*visit).explainPillar)
	command("inventory.show", worksOffline, struct{}{}, (*visit).showInventory)
}

func (r *Run) chooseAction() (action, error) {
	name := r.job.Function
	if r.job.Command != "" {
		return (*visit).runRaw, nil
	}
	if module.Lookup(name) == nil && !r.site.Plugins.Claims(name) {
		return nil, module.Unknown(name)
	}
	if r.job.Offline && !canRunOffline(name) {
		return nil, fmt.Errorf("%s needs the hosts, so it cannot run --offline", name)
	}
	if bind := commands[name].bind; bind != nil {
		return bind(r.job.Args)
	}
	s, args, err := takeScope(name, cmd.AsTyped(name, r.job.Args))
	return func(v *visit, ctx context.Context) (data.Value, error) { return v.callFunction(ctx, name, args, s) }, err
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
	if failed() {
		v.status = report.Failed
	}
	// Lazy grains must be read while the host is still connected.
	return settled(value), err
}

func settled(value data.Value) data.Value {
	if m, ok := value.(*data.Map); ok {
		for key, inner := range m.All() {
			m.Set(key, settled(inner))
		}
	}
	return value
}

// fleetFunctions answers the controller's own templates.
func (r *Run) fleetFunctions(id string) module.Caller {
	return func(ctx context.Context, name string, args arg.List) (data.Value, error) {
		switch name {
		case "mine.get":
			return r.mineGet(ctx, id, args, false)
		case "saltutil.runner":
			return r.callRunner(ctx, id, args)
		}
		return nil, errors.New(name + " can be called only from the command line")
	}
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
