package jinja

import (
	"slices"
	"strings"
)

// tuple parses one item, or several with commas between.
func (p *parser) tuple(item func() expr) expr {
	first := item()
	if !p.at(",") {
		return first
	}
	items := tupleExpr{first}
	for p.accept(",") && !p.at(")") && p.peek().kind != tokenTagEnd && p.peek().kind != tokenPrintEnd {
		items = append(items, item())
	}
	return items
}

func (p *parser) expression() expr {
	defer p.restoreDepth(p.depth)
	p.deeper()
	needed := len(p.needs)
	e := p.or()
	for p.accept("if") {
		p.deeper()
		c := &conditionExpr{line: p.peek().line, then: e, test: p.or()}
		if p.accept("else") {
			c.otherwise = p.expression()
		}
		e, p.needs = c, p.needs[:needed]
	}
	return e
}

func (p *parser) or() expr  { return p.logic("or", p.and) }
func (p *parser) and() expr { return p.logic("and", p.not) }

func (p *parser) logic(word string, operand func() expr) expr {
	defer p.restoreDepth(p.depth)
	e := operand()
	for p.accept(word) {
		p.deeper()
		e = &logicExpr{stopAt: word == "or", left: e, right: operand()}
	}
	return e
}

func (p *parser) not() expr {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	return &notExpr{p.not()}
}

func (p *parser) comparison() expr {
	e := &compareExpr{line: p.peek().line, first: p.sum()}
	for {
		op := "not in"
		if !p.accept("not", "in") {
			if !slices.ContainsFunc([]string{"==", "!=", "<", "<=", ">", ">=", "in"}, p.peek().is) {
				break
			}
			op = p.next().text
		}
		e.rest = append(e.rest, comparand{op, p.sum()})
	}
	if e.rest == nil {
		return e.first
	}
	return e
}

func (p *parser) sum() expr   { return p.binary(p.concat, "+", "-") }
func (p *parser) term() expr  { return p.binary(p.power, "*", "/", "//", "%") }
func (p *parser) power() expr { return p.binary(p.filtered, "**") }

func (p *parser) binary(operand func() expr, operators ...string) expr {
	defer p.restoreDepth(p.depth)
	e := operand()
	for slices.ContainsFunc(operators, p.peek().is) {
		p.deeper()
		op := p.next()
		e = &binaryExpr{op.line, op.text, e, operand()}
	}
	return e
}

func (p *parser) concat() expr {
	first := p.term()
	if !p.at("~") {
		return first
	}
	parts := concatExpr{first}
	for p.accept("~") {
		parts = append(parts, p.term())
	}
	return parts
}

func (p *parser) filtered() expr {
	defer p.restoreDepth(p.depth)
	for e := p.unary(); ; p.deeper() {
		switch {
		case p.accept("|"):
			e = p.filter(e)
		case p.accept("is"):
			e = p.test(e)
		case p.at("("):
			e = &callExpr{line: p.peek().line, callee: e, arguments: p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) unary() expr {
	if !p.at("-") && !p.at("+") {
		return p.postfix(p.primary())
	}
	defer p.restoreDepth(p.depth)
	p.deeper()
	return &signExpr{negate: p.next().text == "-", operand: p.unary()}
}

func (p *parser) applied(subject expr, isTest bool) *filterExpr {
	f := &filterExpr{line: p.peek().line, subject: subject, isTest: isTest, name: p.name()}
	for p.accept(".") {
		f.name += "." + p.name()
	}
	if !p.conditional && !slices.ContainsFunc(p.needs, func(n *filterExpr) bool { return n.name == f.name && n.isTest == isTest }) {
		p.needs = append(p.needs, f)
	}
	return f
}

func (p *parser) filter(subject expr) *filterExpr {
	f := p.applied(subject, false)
	if p.at("(") {
		f.arguments = p.arguments()
	}
	return f
}

func (p *parser) test(subject expr) expr {
	negated := p.accept("not")
	f := p.applied(subject, true)
	switch t := p.peek(); {
	case t.is("("):
		f.arguments = p.arguments()
	case t.is("else"), t.is("or"), t.is("and"):
	case t.is("is"):
		failAt(t.line, `one "is" cannot follow another`)
	case t.kind == tokenName, t.kind == tokenString, t.kind == tokenNumber, t.is("["), t.is("{"):
		f.positional = []expr{p.postfix(p.primary())}
	}
	if negated {
		return &notExpr{f}
	}
	return f
}

func constantNamed(name string) (Value, bool) {
	switch name {
	case "true", "True":
		return true, true
	case "false", "False":
		return false, true
	}
	return nil, name == "none" || name == "None"
}

func (p *parser) primary() expr {
	switch t := p.peek(); {
	case t.kind == tokenName:
		p.next()
		if value, ok := constantNamed(t.text); ok {
			return &constant{value}
		}
		switch t.text {
		case "caller":
			p.uses.caller = true
		case "varargs":
			p.uses.varargs = true
		case "kwargs":
			p.uses.kwargs = true
		}
		return &nameExpr{t.line, t.text}
	case t.kind == tokenString:
		text := ""
		for p.peek().kind == tokenString {
			text += p.next().text
		}
		if strings.Contains(text, "://") {
			p.refs.URLs = append(p.refs.URLs, text)
		}
		return &constant{text}
	case t.kind == tokenNumber:
		return &constant{p.next().value}
	case p.accept("(", ")"):
		return tupleExpr{}
	case p.accept("("):
		e := p.tuple(p.expression)
		p.expect(")")
		return e
	case p.accept("["):
		var items listExpr
		p.separated("]", func() { items = append(items, p.expression()) })
		return items
	case p.accept("{"):
		var pairs mapExpr
		p.separated("}", func() {
			key := p.expression()
			p.expect(":")
			pairs = append(pairs, [2]expr{key, p.expression()})
		})
		return pairs
	}
	p.unexpected("a value")
	return nil
}

func (p *parser) separated(closer string, item func()) {
	for !p.accept(closer) {
		if item(); !p.accept(",") && !p.at(closer) {
			p.unexpected(`"," or "` + closer + `"`)
		}
	}
}

func (p *parser) postfix(e expr) expr {
	defer p.restoreDepth(p.depth)
	for ; ; p.deeper() {
		switch line := p.peek().line; {
		case p.accept("."):
			if p.peek().kind == tokenNumber {
				e = &itemExpr{line, e, &constant{p.next().value}}
			} else {
				name := p.name()
				e = &attributeExpr{line, e, name, name}
			}
		case p.accept("["):
			e = p.subscript(line, e)
			p.expect("]")
		case p.at("("):
			e = &callExpr{line: line, callee: e, arguments: p.arguments()}
		default:
			return e
		}
	}
}

func (p *parser) subscript(line int, subject expr) expr {
	var bounds [3]expr
	if !p.at(":") {
		if bounds[0] = p.tuple(p.expression); !p.at(":") {
			return &itemExpr{line, subject, bounds[0]}
		}
	}
	for i := 1; i < len(bounds) && p.accept(":"); i++ {
		if !p.at(":") && !p.at("]") {
			bounds[i] = p.expression()
		}
	}
	return &sliceExpr{line, subject, bounds}
}

func (p *parser) arguments() (a arguments) {
	p.expect("(")
	p.separated(")", func() {
		switch t := p.peek(); {
		case a.spreadKeywords != nil:
			failAt(t.line, "no argument can follow one with **")
		case a.spread == nil && p.accept("*"):
			a.spread = p.expression()
		case p.accept("**"):
			a.spreadKeywords = p.expression()
		case t.kind == tokenName && p.tokens[1].is("="):
			if slices.ContainsFunc(a.keywords, func(k keywordExpr) bool { return k.name == t.text }) {
				failAt(t.line, "the argument %q is given twice", t.text)
			}
			p.accept(t.text, "=")
			a.keywords = append(a.keywords, keywordExpr{t.text, p.expression()})
		case a.keywords != nil || a.spread != nil:
			failAt(t.line, "an argument without a name cannot follow one with a name or with *")
		default:
			a.positional = append(a.positional, p.expression())
		}
	})
	return a
}
