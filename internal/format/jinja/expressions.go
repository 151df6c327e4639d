package jinja

import (
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

type expr interface {
	eval(*run, *scope) Value
}

type constant struct{ value Value }

func (c *constant) eval(*run, *scope) Value { return c.value }

type nameExpr struct {
	line int
	name string
}

func (n *nameExpr) eval(r *run, s *scope) Value {
	r.line = n.line
	return r.observed(nil, r.lookup(n.name, s))
}

func (r *run) evalItems(items []expr, s *scope) []Value {
	r.makeItems(len(items))
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = plain(item.eval(r, s))
	}
	return values
}

type (
	listExpr   []expr
	tupleExpr  []expr
	mapExpr    [][2]expr
	concatExpr []expr
)

func (l listExpr) eval(r *run, s *scope) Value  { return listOf(r.evalItems(l, s)) }
func (t tupleExpr) eval(r *run, s *scope) Value { return data.Tuple(r.evalItems(t, s)) }

func (pairs mapExpr) eval(r *run, s *scope) Value {
	r.makeItems(4 * (1 + len(pairs)))
	m := new(data.Map)
	for _, pair := range pairs {
		m.Set(r.key(pair[0].eval(r, s)), pair[1].eval(r, s))
	}
	return m
}

func (parts concatExpr) eval(r *run, s *scope) Value {
	values := make([]Value, 0, 8)
	escapes := false
	for _, part := range parts {
		v := part.eval(r, s)
		_, safe := v.(Markup)
		values, escapes = append(values, v), escapes || safe && r.autoescape
	}
	texts := make([]string, 0, 8)
	for _, v := range values {
		if escapes {
			v = r.escaped(v)
		}
		texts = append(texts, r.str(v))
	}
	if escapes {
		return Markup(r.join(texts, ""))
	}
	return r.join(texts, "")
}

func (r *run) join(texts []string, separator string) string {
	size := product(len(texts), len(separator))
	for _, text := range texts {
		size += len(text)
		checkTextSize(size)
	}
	r.makeText(size)
	return strings.Join(texts, separator)
}

type conditionExpr struct {
	line                  int
	test, then, otherwise expr
}

func (c *conditionExpr) eval(r *run, s *scope) Value {
	switch {
	case Truth(c.test.eval(r, s)):
		return c.then.eval(r, s)
	case c.otherwise != nil:
		return c.otherwise.eval(r, s)
	}
	return &undefined{lenient: true, format: `the "if" on line %d was false and has no "else"`, args: []any{c.line}}
}

type logicExpr struct {
	stopAt      bool // true for "or"
	left, right expr
}

func (l *logicExpr) eval(r *run, s *scope) Value {
	if left := l.left.eval(r, s); Truth(left) == l.stopAt {
		return left
	}
	return l.right.eval(r, s)
}

type notExpr struct{ operand expr }

func (n *notExpr) eval(r *run, s *scope) Value { return !Truth(n.operand.eval(r, s)) }

type signExpr struct {
	negate  bool
	operand expr
}

func (e *signExpr) eval(r *run, s *scope) Value {
	v := defined(e.operand.eval(r, s))
	switch {
	case !isNumber(v):
		failf("%s cannot have a sign", typeName(v))
	case e.negate:
		return arithmetic("*", v, int64(-1))
	}
	return arithmetic("*", v, int64(1))
}

type binaryExpr struct {
	line        int
	op          string
	left, right expr
}

func (b *binaryExpr) eval(r *run, s *scope) Value {
	left, right := b.left.eval(r, s), b.right.eval(r, s)
	r.line = b.line
	return r.operate(b.op, left, right)
}

type comparand struct {
	op    string
	value expr
}

type compareExpr struct {
	line  int
	first expr
	rest  []comparand
}

func (c *compareExpr) eval(r *run, s *scope) Value {
	left := c.first.eval(r, s)
	for _, next := range c.rest {
		right := next.value.eval(r, s)
		if r.line = c.line; !r.compare(next.op, left, right) {
			return false
		}
		left = right
	}
	return true
}

type attributeExpr struct {
	line    int
	subject expr
	name    string
	key     Value // name, boxed once
}

func (a *attributeExpr) eval(r *run, s *scope) Value { return a.of(r, a.subject.eval(r, s)) }

func (a *attributeExpr) of(r *run, subject Value) Value {
	r.line = a.line
	if found, ok := r.ownAttribute(subject, a.name); ok {
		return found
	}
	if found, ok := r.element(subject, a.key); ok {
		return r.observed(nil, found)
	}
	return r.missing(subject, a.key, a.subject)
}

type itemExpr struct {
	line         int
	subject, key expr
}

func (i *itemExpr) eval(r *run, s *scope) Value {
	subject, key := i.subject.eval(r, s), i.key.eval(r, s)
	r.line = i.line
	return r.observed(nil, r.item(subject, key, i.subject))
}

type sliceExpr struct {
	line    int
	subject expr
	bounds  [3]expr
}

func (e *sliceExpr) eval(r *run, s *scope) Value {
	subject := e.subject.eval(r, s)
	var bounds [3]Value
	for i, bound := range e.bounds {
		if bound != nil {
			bounds[i] = bound.eval(r, s)
		}
	}
	r.line = e.line
	return r.observed(subject, r.slice(subject, bounds))
}

type keywordExpr struct {
	name  string
	value expr
}

type arguments struct {
	positional             []expr
	keywords               []keywordExpr
	spread, spreadKeywords expr
}

func (a *arguments) evalCall(r *run, s *scope) *Call {
	r.spend(stepCost)
	c := &Call{run: r, scope: s}
	c.Args = c.room[:0]
	for _, each := range a.positional {
		c.Args = append(c.Args, each.eval(r, s))
	}
	if a.spread != nil {
		c.Args = append(c.Args, r.items(a.spread.eval(r, s))...)
	}
	for _, k := range a.keywords {
		c.Keywords = append(c.Keywords, Keyword{k.name, k.value.eval(r, s)})
	}
	if a.spreadKeywords == nil {
		return c
	}
	spread := defined(a.spreadKeywords.eval(r, s))
	m, ok := spread.(*data.Map)
	if !ok {
		failf("** needs a map, not %s", typeName(spread))
	}
	r.makeItems(m.Len())
	for key, value := range m.All() {
		name, ok := key.(string)
		if !ok {
			failf("** needs a map whose keys are text, but one is %s", typeName(key))
		}
		if slices.ContainsFunc(a.keywords, func(k keywordExpr) bool { return k.name == name }) {
			failf("the argument %q is given twice", name)
		}
		c.Keywords = append(c.Keywords, Keyword{name, value})
	}
	return c
}

type callExpr struct {
	line   int
	callee expr
	arguments
}

func (e *callExpr) eval(r *run, s *scope) Value { return e.call(r, s, false) }

func (e *callExpr) call(r *run, s *scope, mayWait bool) Value {
	var callee Value
	if a, ok := e.callee.(*attributeExpr); ok {
		subject := a.subject.eval(r, s)
		// The common case, spared making a bound method.
		if method := methodOf(subject, a.name); method != nil {
			c := e.evalCall(r, s)
			r.line = e.line
			return c.apply(a.name, method, subject)
		}
		callee = a.of(r, subject)
	} else {
		callee = e.callee.eval(r, s)
	}
	c := e.evalCall(r, s)
	r.line, c.mayWait = e.line, mayWait
	return c.invoke(callee)
}

// filterExpr applies a filter or a test.
type filterExpr struct {
	line    int
	subject expr
	name    string
	isTest  bool
	arguments
}

func (f *filterExpr) eval(r *run, s *scope) Value { return f.apply(r, s, f.subject.eval(r, s)) }

func (f *filterExpr) apply(r *run, s *scope, input Value) Value {
	c := f.evalCall(r, s)
	r.line = f.line
	return c.apply(f.name, r.function(f.name, f.isTest), input)
}

func (r *run) function(name string, isTest bool) Func {
	kind, known := "filter", r.library.Filters
	if isTest {
		kind, known = "test", r.library.Tests
	}
	f := known[name]
	if f == nil {
		failf("there is no %s %q%s", kind, name, diag.Suggest(name, slices.Collect(maps.Keys(known))))
	}
	return f
}

// spelling returns an expression as it was written, if it is a plain path such as pillar.users['a'].
func spelling(e expr) string {
	switch e := e.(type) {
	case *nameExpr:
		return e.name
	case *constant:
		return data.Repr(e.value)
	case *attributeExpr:
		if subject := spelling(e.subject); subject != "" {
			return subject + "." + e.name
		}
	case *itemExpr:
		if subject, key := spelling(e.subject), spelling(e.key); subject != "" && key != "" {
			return subject + "[" + key + "]"
		}
	}
	return ""
}
