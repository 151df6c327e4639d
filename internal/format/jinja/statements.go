package jinja

type statement interface {
	execute(*run, *scope) flow
}

// flow says how a body ended. It is also the statement that ends it so.
type flow uint8

const (
	flowNext flow = iota
	flowBreak
	flowContinue
)

func (f flow) execute(*run, *scope) flow { return f }

func (r *run) execute(body []statement, s *scope) flow {
	r.spend(len(body) * stepCost / 2)
	for _, each := range body {
		if next := each.execute(r, s); next != flowNext {
			return next
		}
	}
	return flowNext
}

type group []statement

func (g group) execute(r *run, s *scope) flow { return r.execute(g, s) }

type textStatement struct {
	line int
	text string
}

func (t *textStatement) execute(r *run, _ *scope) flow {
	r.write(t.text, t.line, true)
	return flowNext
}

type printStatement struct {
	line  int
	value expr
}

func (p *printStatement) execute(r *run, s *scope) flow {
	if s.page != nil && s.page.parent != nil {
		return flowNext // a template that extends another prints only in its blocks
	}
	r.line = p.line
	if value, now := r.evalOrPutOff(p.value, s, true); now {
		r.print(value, p.line)
	}
	return flowNext
}

func (r *run) print(v Value, line int) {
	text, ok := v.(string)
	if !ok {
		text = r.display(v)
	}
	if _, safe := v.(Markup); r.autoescape && !safe {
		text = r.escapeHTML(text)
	}
	r.write(text, line, false)
}

type doStatement struct {
	line  int
	value expr
}

func (d *doStatement) execute(r *run, s *scope) flow {
	r.line = d.line
	r.evalOrPutOff(d.value, s, false)
	return flowNext
}

type setStatement struct {
	line   int
	target *target
	value  expr
}

func (a *setStatement) execute(r *run, s *scope) flow {
	r.line = a.line
	r.assign(a.target, a.value.eval(r, s), s)
	return flowNext
}

type branch struct {
	line int
	test expr
	body []statement
}

type ifStatement struct {
	branches  []branch
	otherwise []statement
}

func (c *ifStatement) execute(r *run, s *scope) flow {
	for i := range c.branches {
		b := &c.branches[i]
		if r.line = b.line; Truth(b.test.eval(r, s)) {
			return r.execute(b.body, s)
		}
	}
	return r.execute(c.otherwise, s)
}

type withStatement struct {
	sets []setStatement
	body []statement
}

func (w *withStatement) execute(r *run, s *scope) flow {
	inner := &scope{parent: s}
	for _, a := range w.sets {
		r.line = a.line
		r.assign(a.target, a.value.eval(r, s), inner)
	}
	return r.execute(w.body, inner)
}

type autoescapeStatement struct {
	enabled expr
	body    []statement
}

func (a *autoescapeStatement) execute(r *run, s *scope) flow {
	was := r.autoescape
	r.autoescape = Truth(a.enabled.eval(r, s))
	next := r.execute(a.body, &scope{parent: s})
	r.autoescape = was
	return next
}

// captureStatement passes what its body prints through filters, and then assigns or prints it.
type captureStatement struct {
	line    int
	target  *target
	filters []*filterExpr
	body    []statement
}

func (c *captureStatement) execute(r *run, s *scope) flow {
	inner, next := &scope{parent: s}, flowNext
	text := r.capture(func() { next = r.execute(c.body, inner) })
	if next != flowNext {
		return next
	}
	value := r.printed(text)
	for _, f := range c.filters {
		value = f.apply(r, inner, value)
	}
	if r.line = c.line; c.target != nil {
		r.assign(c.target, value, s)
	} else {
		r.write(r.str(value), c.line, false)
	}
	return flowNext
}
