package jinja

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/xssh/xssh/data"
)

// load returns the first of the named templates that exists. With optional that may be nil.
func (r *run) load(names Value, how string, optional bool) *unit {
	r.settle() // a command may write the file
	candidates, several := data.Items(names)
	if !several {
		candidates = []Value{names}
	}
	var missing []error
	for _, candidate := range candidates {
		if _, skipped := candidate.(*undefined); skipped && several {
			continue
		}
		name, ok := plain(defined(candidate)).(string)
		if !ok {
			failf("the name of a template must be text, not %s", typeName(candidate))
		}
		if r.Loader == nil {
			failf("cannot load %q: no other templates are available here", name)
		}
		r.spend(8 * callCost)
		source, err := r.Loader(name, r.unit.Name)
		if errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, err)
			continue
		} else if err != nil {
			failf("cannot load %q: %w", name, err)
		}
		return r.unitOf(source, how)
	}
	switch {
	case optional:
	case len(missing) == 1:
		// Not wrapped: to the caller, the template that is being rendered does exist.
		failf("cannot load %s: %s", r.repr(names), missing[0].Error())
	default:
		failf("none of the templates %s exists", r.repr(names))
	}
	return nil
}

func (r *run) unitOf(source Source, how string) *unit {
	if u := r.loaded[source.Name]; u != nil {
		return u
	}
	if r.loaded == nil {
		r.loaded = map[string]*unit{}
	}
	u := &unit{Source: source}
	r.enter(u, how)
	r.compile(u)
	r.leave()
	r.loaded[source.Name] = u
	return u
}

// module is what a template defined and printed.
type module struct {
	name string
	top  *scope
	text string
}

func (m *module) Repr() string { return "<TemplateModule " + data.Repr(m.name) + ">" }

func (v *variable) exported() bool { return !v.imported && !strings.HasPrefix(v.name, "_") }

func (m *module) Member(name string) (Value, bool) {
	for _, v := range m.top.vars {
		if v.name == name {
			return v.value, v.exported()
		}
	}
	return nil, false
}

func (m *module) Names() (names []string) {
	for _, v := range m.top.vars {
		if v.exported() {
			names = append(names, v.name)
		}
	}
	return names
}

// moduleOf runs a template for its variables. Without a context that happens once a render.
func (r *run) moduleOf(u *unit, context *scope) *module {
	shared := context == nil
	if shared {
		if u.module != nil {
			return u.module
		}
		context = new(scope)
		for name, value := range u.Vars.All() {
			context.set(data.Str(name), value)
		}
	}
	m := &module{name: u.Name, top: &scope{parent: context}}
	r.enter(u, "imported")
	m.text = r.capture(func() { r.runTemplate(u, m.top) })
	r.leave()
	if shared {
		u.module = m
	}
	return m
}

type member struct{ name, alias string }

type importStatement struct {
	line        int
	name        expr
	withContext bool
	alias       string   // of the whole module
	filter      string   // that makes data of the module's text
	members     []member // for "from"
}

func (i *importStatement) execute(r *run, s *scope) flow {
	name := i.name.eval(r, s)
	r.line = i.line
	var context *scope
	if i.withContext {
		context = s.snapshot()
	}
	m := r.moduleOf(r.load(name, "imported", false), context)
	switch {
	case i.filter != "":
		s.set(i.alias, r.function(i.filter, false)(&Call{run: r, Name: m.name, Input: m.text}))
	case i.alias != "":
		s.set(i.alias, m).imported = true
	}
	for _, each := range i.members {
		s.set(each.alias, r.attribute(m, each.name)).imported = true
	}
	return flowNext
}

type includeStatement struct {
	line                  int
	name                  expr
	optional, withContext bool
}

func (i *includeStatement) execute(r *run, s *scope) flow {
	name := i.name.eval(r, s)
	r.line = i.line
	switch u := r.load(name, "included", i.optional); {
	case u == nil:
	case i.withContext:
		r.enter(u, "included")
		r.runTemplate(u, &scope{parent: s})
		r.leave()
	default:
		r.write(r.moduleOf(u, nil).text, i.line, false)
	}
	return flowNext
}
