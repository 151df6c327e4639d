package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

// Host runs custom modules. It implements [module.Extension].
type Host struct {
	sources []Source
	// oneTarget keeps modules loaded between calls, which is safe only where all are for one host.
	oneTarget bool
	loan      *loan  // nil without salt_python
	python    string // the program to run, if not python3

	mu        sync.Mutex
	process   *process
	abandoned bool
}

// ForFleet returns the controller's Host, which loads modules afresh for every call.
func ForFleet(sources []Source) *Host { return &Host{sources: sources} }

const (
	// OptsKey is the runner's option that carries its modules, as [Host.Shipment] gives them.
	OptsKey = "__custom_modules__"
	// BorrowKey is the runner's option that says that the controller lends Salt. Its value is the Python to run, or empty.
	BorrowKey = "__salt_python__"
)

// Shipment returns the modules that run on hosts, or nil if there are none.
// What does not come from the file roots stays on the controller, unless that is the host.
func (h *Host) Shipment(masterless bool) data.Value {
	shipped := slices.DeleteFunc(slices.Clone(h.sources), func(s Source) bool {
		return s.Kind == Tops || s.Kind == Pillar || s.Kind == Runners || !masterless && !strings.HasPrefix(s.Origin, "salt://")
	})
	if len(shipped) == 0 {
		return nil
	}
	return data.From(shipped)
}

// ForTarget returns a runner's Host, which has no modules until they are loaded.
func ForTarget() *Host { return &Host{oneTarget: true} }

// Load takes a shipment. It comes once, before any call.
func (h *Host) Load(shipment data.Value) {
	_ = arg.Decode(&h.sources, shipment) // made by Shipment, in the same build
}

// Sources returns the modules of a kind, in load order.
func (h *Host) Sources(kind Kind) []Source {
	return slices.DeleteFunc(slices.Clone(h.sources), func(s Source) bool { return s.Kind != kind || len(s.Families) == 0 })
}

// Close ends the Python process, if one was started.
func (h *Host) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.process != nil {
		h.process.stop(h.abandoned)
	}
	return nil
}

// errUnavailable is a module that declined to load, or that lacks the function.
type errUnavailable struct{ error }

func (h *Host) do(ctx context.Context, env *module.Env, running *state.Running, request *data.Map) (data.Value, error) {
	h.mu.Lock()
	var err error
	if h.process == nil || !h.process.alive() {
		h.process, err = start(h.python, relocate.Of(env.Opts).Dir(), h.sources, h.loan != nil)
	}
	process := h.process
	h.mu.Unlock()
	if err != nil {
		return nil, err
	}
	request.Update(data.NewMap("keep", h.oneTarget, "env", describe(env, running)))
	reply, err := process.do(ctx, request, func(ctx context.Context, what string, args []data.Value) (data.Value, error) {
		return h.answer(ctx, env, what, args)
	})
	switch {
	case err != nil:
		h.mu.Lock()
		defer h.mu.Unlock()
		h.abandoned = true
		return nil, err
	case reply.Has("unavailable"):
		return nil, errUnavailable{errors.New(reply.Text("error"))}
	case reply.Has("error"):
		return nil, errors.New(reply.Text("error"))
	case data.Truth(reply.Get("failed")):
		module.MarkFailed(ctx)
	}
	return reply.Get("result"), nil
}

func describe(env *module.Env, running *state.Running) *data.Map {
	grains, unread := new(data.Map), new(data.List)
	for _, key := range env.Grains.Keys() {
		if env.Grains.IsLazy(key) {
			unread.Append(key)
		} else {
			grains.Set(key, env.Grains.Get(key))
		}
	}
	opts := withoutHostData(env.Opts)
	if master := opts.Map("__master_opts__"); master != nil {
		opts.Set("__master_opts__", withoutHostData(master))
	}
	opts.Set("test", env.Test)
	opts.Set("cachedir", env.CachePath())
	var low *data.Map
	required := new(data.List)
	if running != nil && running.Required != nil {
		low = running.Chunk.Low
		for _, chunk := range running.Required() {
			required.Append(chunk.Low)
		}
	}
	return data.NewMap("opts", opts, "grains", grains, "unread", unread, "pillar", env.Pillar, "saltenv", cmp.Or(env.Saltenv, "base"), "low", low, "required", required)
}

func withoutHostData(opts *data.Map) *data.Map {
	opts = opts.Copy()
	opts.Delete("grains")
	opts.Delete("pillar")
	return opts
}

// Run calls a function of the module that loads under a name, such as a top module's top.
func (h *Host) Run(ctx context.Context, env *module.Env, kind Kind, name string, args arg.List) (data.Value, error) {
	return h.run(ctx, env, nil, kind, name, false, args)
}

func (h *Host) run(ctx context.Context, env *module.Env, running *state.Running, kind Kind, name string, borrowed bool, args arg.List) (data.Value, error) {
	family, function, _ := strings.Cut(name, ".")
	return h.do(ctx, env, running, data.NewMap("do", "call", "kind", kind, "family", family, "function", function, "borrowed", borrowed,
		"args", args.Positional, "kwargs", args.Keywords))
}

// Offers reports, from the text alone, whether a module may define a function such as mymodule.run.
func (h *Host) Offers(kind Kind, name string) bool {
	family, function, _ := strings.Cut(name, ".")
	return slices.ContainsFunc(h.sources, func(s Source) bool {
		return s.Kind == kind && slices.Contains(s.Families, family) && (function == "" || s.mayDefine(function))
	})
}

// Missing returns nil if a module offers the function, and otherwise an error that says so.
func (h *Host) Missing(kind Kind, name string, builtins []string) error {
	if h.Offers(kind, name) {
		return nil
	}
	family, function, _ := strings.Cut(name, ".")
	for _, source := range h.Sources(kind) {
		if slices.Contains(source.Families, family) {
			return fmt.Errorf("%s has no function %s", source.Origin, function)
		}
		builtins = append(builtins, source.Name)
	}
	return fmt.Errorf("there is no such module, built in or in salt://_%s%s", kind, diag.Suggest(family, builtins))
}

// Claims implements [module.Extension].
func (h *Host) Claims(function string) bool {
	return h.Offers(Modules, function) || module.Lookup(function) == nil && h.loan.offers(Modules, function)
}

type listKey string

// Has implements [module.Extension]. If it cannot tell, it says yes, so that the call reports why.
func (h *Host) Has(ctx context.Context, env *module.Env, function string) bool {
	family, short, _ := strings.Cut(function, ".")
	if h.loan == nil {
		short = "" // one answer serves the whole family
	}
	list := func() (data.Value, error) { return env.Call(ctx, "saltutil.custom_functions", arg.Of(family, short)) }
	var names data.Value
	var err error
	if env.Host != nil {
		names, err = memo.Get(env.Memo, listKey(family+"."+short), list)
	} else {
		names, err = list()
	}
	items, _ := data.Items(names)
	has := err != nil || slices.Contains(items, data.Value(function))
	if has && !h.Offers(Modules, function) {
		noteBorrowed(ctx, function)
	}
	return has
}

// Call implements [module.Extension].
func (h *Host) Call(ctx context.Context, env *module.Env, function string, args arg.List) (data.Value, bool, error) {
	if h.Offers(Modules, function) {
		result, err := h.Run(ctx, env, Modules, function, args)
		switch declined := errors.As(err, new(errUnavailable)); {
		case declined && module.Lookup(function) != nil:
			return nil, false, nil
		case !declined || !h.loan.offers(Modules, function):
			return result, true, err
		}
	}
	if err := h.CheckCall(function, args.Keywords); err != nil {
		return nil, true, err
	}
	noteBorrowed(ctx, function)
	result, err := h.run(ctx, env, nil, Modules, function, true, args)
	return result, true, fromSalt("it", err)
}

// Of returns the Host that an environment's custom modules run in.
func Of(env *module.Env) (*Host, error) {
	if h, ok := env.Custom.(*Host); ok {
		return h, nil
	}
	return nil, errors.New("custom Python is not set up here")
}
