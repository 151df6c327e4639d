package jinja

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// macroStatement defines a macro. As an expression it is the body of a call block.
type macroStatement struct {
	name     string
	params   []string
	defaults []expr // nil for a parameter that has none
	uses     implicit
	body     []statement
}

func (m *macroStatement) eval(r *run, s *scope) Value { return &macro{m, r.unit, s} }

func (m *macroStatement) execute(r *run, s *scope) flow {
	s.set(m.name, m.eval(r, s))
	return flowNext
}

type macro struct {
	*macroStatement
	unit  *unit
	outer *scope
}

func (m *macro) Repr() string { return "<Macro " + data.Repr(m.name) + ">" }

func (m *macro) Names() []string {
	return []string{"name", "arguments", "caller", "catch_varargs", "catch_kwargs"}
}

func (m *macro) Member(name string) (Value, bool) {
	return data.NewMap("name", m.name, "arguments", data.Tuple(data.From(m.params).(*data.List).Items),
		"caller", m.uses.caller, "catch_varargs", m.uses.varargs, "catch_kwargs", m.uses.kwargs).Lookup(name)
}

func (m *macro) call(c *Call) Value {
	r, s := c.run, m.bind(c)
	r.enter(m.unit, "called")
	for i, name := range m.params {
		if s.vars[i].value == absent {
			s.vars[i].value = r.undefinedf("the macro %q was called without its argument %q", m.name, name)
			if m.defaults[i] != nil {
				s.vars[i].value = m.defaults[i].eval(r, s)
			}
		}
	}
	text := r.capture(func() { r.execute(m.body, s) })
	r.leave()
	return r.printed(text)
}

func (m *macro) bind(c *Call) *scope {
	c.Name = m.name
	s := &scope{parent: m.outer, vars: make([]variable, len(m.params), len(m.params)+2)}
	for i, name := range m.params {
		if s.vars[i] = (variable{name: name, value: absent}); i < len(c.Args) {
			s.vars[i].value = c.Args[i]
		}
	}
	if extra := c.Args[min(len(m.params), len(c.Args)):]; m.uses.varargs {
		s.set("varargs", data.Tuple(plainItems(extra)))
	} else if len(extra) > 0 {
		c.Failf("takes at most %d arguments, but was given %d", len(m.params), len(c.Args))
	}
	if m.uses.caller {
		s.set("caller", c.run.undefinedf("the macro %q has no caller: it was not used in a call block", m.name))
	}
	var kwargs *data.Map
	if m.uses.kwargs {
		kwargs = new(data.Map)
		s.set("kwargs", kwargs)
	}
	for _, k := range c.Keywords {
		switch i := slices.Index(m.params, k.Name); {
		case i >= len(c.Args), k.Name == "caller" && m.uses.caller:
			s.set(k.Name, k.Value)
		case kwargs != nil:
			kwargs.Set(k.Name, k.Value)
		case i >= 0:
			c.Failf("the argument %q is given twice", k.Name)
		default:
			c.Failf("unknown argument %q%s", k.Name, diag.Suggest(k.Name, m.params))
		}
	}
	return s
}
