package jinja

import (
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
)

// scope holds the variables of a template, a loop pass, a macro call or a block.
type scope struct {
	parent *scope
	vars   []variable
	page   *page // set on the top scope of a template
}

type variable struct {
	name     string
	value    Value
	imported bool // and so not exported
}

func (s *scope) set(name string, value Value) *variable {
	for i := range s.vars {
		if s.vars[i].name == name {
			s.vars[i] = variable{name: name, value: value}
			return &s.vars[i]
		}
	}
	s.vars = append(s.vars, variable{name: name, value: value})
	return &s.vars[len(s.vars)-1]
}

func (s *scope) top() *scope {
	for s.page == nil {
		s = s.parent
	}
	return s
}

// snapshot returns the variables as they are now, for an import whose macros outlive this moment.
func (s *scope) snapshot() *scope {
	frozen := new(scope)
	for ; s != nil; s = s.parent {
		frozen.vars = append(frozen.vars, s.vars...)
	}
	return frozen
}

func (r *run) lookup(name string, from *scope) Value {
	for s := from; s != nil; s = s.parent {
		for i := range s.vars {
			if s.vars[i].name == name {
				return s.vars[i].value
			}
		}
	}
	if value, ok := r.vars.Lookup(name); ok {
		return value
	}
	if body, ok := r.library.Globals[name]; ok {
		return &Function{Name: name, Body: body}
	}
	if name == "self" {
		return &self{r, from.top()}
	}
	return &undefined{lenient: r.AllowUndefined, key: name, scope: from, run: r}
}

// visible returns every variable that can be seen from a scope. Lazy ones stay lazy.
func (r *run) visible(from *scope) *data.Map {
	all := r.vars.Copy()
	for _, v := range slices.Backward(from.snapshot().vars) {
		all.Set(v.name, v.value)
	}
	return all
}

func (r *run) visibleNames(from *scope) []string {
	return slices.AppendSeq(keyNames(r.visible(from)), maps.Keys(r.library.Globals))
}

func keyNames(m *data.Map) []string {
	var names []string
	for _, key := range m.Keys() {
		if name, ok := key.(string); ok {
			names = append(names, name)
		}
	}
	return names
}

// target is the left side of an assignment.
type target struct {
	name      string
	attribute string    // of the namespace called name
	parts     []*target // to unpack into
}

func (r *run) assign(t *target, value Value, s *scope) {
	switch {
	case t.parts != nil:
		items := r.items(value)
		if len(items) != len(t.parts) {
			failf("cannot unpack %d values into %d names", len(items), len(t.parts))
		}
		for i, part := range t.parts {
			r.assign(part, items[i], s)
		}
	case t.attribute != "":
		owner := r.lookup(t.name, s)
		space, ok := owner.(*namespace)
		if !ok {
			failf("cannot set %s.%s: %s is %s, not a namespace()", t.name, t.attribute, t.name, typeName(owner))
		}
		space.set(t.attribute, value)
	default:
		s.set(t.name, value)
	}
}

// namespace holds attributes that a loop can set.
type namespace struct{ scope }

func (n *namespace) Repr() string { return "<Namespace>" }

func (n *namespace) Member(name string) (Value, bool) {
	for i := range n.vars {
		if n.vars[i].name == name {
			return n.vars[i].value, true
		}
	}
	return nil, false
}

func (n *namespace) Names() (names []string) {
	for _, v := range n.vars {
		names = append(names, v.name)
	}
	return names
}
