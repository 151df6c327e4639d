package render

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/salt/module"
)

// host is what one render knows of the host that it is for.
type host struct {
	ctx    context.Context
	env    *module.Env
	once   sync.Once
	ownEnv *module.Env
	engine jinja.Engine
	queue  *commandQueue
}

// newHost returns a host whose engine has Salt's library, and follows secrets.
func newHost(ctx context.Context, env *module.Env) *host {
	h := &host{ctx: ctx, env: env}
	h.engine = jinja.Engine{Library: library(), Host: h, Observe: observer(ctx, env.Secrets)}
	return h
}

// own returns env with a copy of the options: those are shared between hosts,
// and a template may change them, or what config.get returns from them.
func (h *host) own() *module.Env {
	h.once.Do(func() {
		own := *h.env
		own.Opts = data.Clone(h.env.Opts)
		h.ownEnv = &own
	})
	return h.ownEnv
}

func (h *host) variables(source Source, located bool) *data.Map {
	const ownVariables = 6
	vars := data.MakeMap(ownVariables + source.Vars.Len())
	vars.Set("salt", &functions{host: h})
	vars.Set("grains", h.env.Grains)
	vars.Set("pillar", h.env.Pillar)
	vars.Set("saltenv", source.Ref.Saltenv)
	vars.Set("proxy", new(data.Map))
	vars.SetLazy("opts", func() data.Value { return h.own().Opts })
	if located {
		h.locate(vars, source)
	}
	vars.Update(source.Vars)
	return vars
}

// locate adds the variables that tell a template where it is.
func (h *host) locate(vars *data.Map, source Source) {
	file := source.Ref.Path
	if file == "" || source.SLS == "" {
		file = path.Base(source.Name)
	}
	vars.Update(placeOf(file, folderOf(file)))
	vars.Set("sls", source.SLS)
	for _, form := range [][2]string{{"slspath", "/"}, {"slsdotpath", "."}, {"slscolonpath", ":"}, {"sls_path", "_"}} {
		vars.Set(form[0], strings.ReplaceAll(folderOf(file), "/", form[1]))
	}
	vars.SetLazy("tplpath", func() data.Value {
		if source.Ref.Path == "" {
			return source.Name
		}
		if info, err := h.env.Files.Stat(h.ctx, source.Ref); err == nil && info.Origin != "" {
			return info.Origin
		}
		return "/" + source.Ref.Saltenv + "/" + source.Ref.Path
	})
}

func folderOf(file string) string { return file[:max(0, strings.LastIndexByte(file, '/'))] }

func placeOf(file, dir string) *data.Map {
	return data.NewMap("tplfile", file, "tpldir", path.Clean(dir), "tpldot", strings.ReplaceAll(dir, "/", "."))
}

// Call implements [filters.Host].
func (h *host) Call(c *jinja.Call, function string, args arg.List) data.Value {
	c.Settle()
	result, err := h.own().Call(c.Context(), function, args)
	if err != nil {
		c.Fail(err)
	}
	if h.engine.Observe == nil {
		h.engine.Observe = observer(h.ctx, h.env.Secrets) // the call may have revealed the first secret
	}
	return result
}

// functions is the variable salt or, with a prefix, one module of it.
type functions struct {
	*host
	prefix string
}

func (f *functions) Repr() string { return "<salt " + f.prefix + "*>" }

func (f *functions) Names() (names []string) {
	for _, name := range module.Names() {
		if short, ok := strings.CutPrefix(name, f.prefix); ok {
			names = append(names, short)
		}
	}
	return names
}

var builtinModules = sync.OnceValue(func() map[string]bool {
	modules := map[string]bool{}
	for _, name := range module.Names() {
		modules[module.Family(name)] = true
	}
	return modules
})

func (f *functions) Member(name string) (data.Value, bool) {
	switch name = f.prefix + name; {
	case name == "get":
		return &jinja.Function{Name: name, Body: f.get}, true
	case !strings.Contains(name, "."):
		return &functions{f.host, name + "."}, builtinModules()[name] || f.env.Claimed(name+".")
	}
	return &jinja.Function{Name: name, Body: f.call}, f.env.Has(f.ctx, name)
}

// Hint implements [jinja.Hinter].
func (f *functions) Hint() string { return f.env.BorrowHint() }

func (f *functions) get(c *jinja.Call) data.Value {
	c.Bind(1, "key", "default")
	if found, ok := f.Member(c.Text(c.Args[0])); ok {
		return found
	}
	return c.Arg(1, nil)
}

func (f *functions) call(c *jinja.Call) data.Value {
	function := module.Lookup(c.Name)
	pure := function != nil && function.Reach == module.Pure
	// As in Salt, what is undefined may pass through as a default, or as an
	// entry of a table, and is a fault only if it is then used.
	export := func(v data.Value, isDefault bool) data.Value {
		if !pure || jinja.IsUndefined(v) && (!isDefault || !strings.HasSuffix(c.Name, ".get")) {
			return c.Data(v)
		}
		exported, _ := c.Export(v)
		return exported
	}
	args := arg.List{Positional: make([]data.Value, len(c.Args))}
	for i, v := range c.Args {
		args.Positional[i] = export(v, i == 1)
	}
	if len(c.Keywords) > 0 {
		args.Keywords = new(data.Map)
	}
	for _, k := range c.Keywords {
		args.Keywords.Set(k.Name, export(k.Value, k.Name == "default"))
	}
	if f.mayQueue(c, c.Name, args) {
		return f.enqueue(c, c.Name, args)
	}
	return f.Call(c, c.Name, args)
}
