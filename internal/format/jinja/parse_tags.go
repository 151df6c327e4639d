package jinja

import (
	"slices"
	"strings"
)

// statement parses a tag whose name has been read, or returns nil if there is no such tag.
func (p *parser) statement(tag token) statement {
	switch tag.text {
	case "if":
		return p.ifTag(tag)
	case "for":
		return p.forTag(tag)
	case "set":
		return p.setTag(tag)
	case "do":
		return &doStatement{tag.line, p.tuple(p.expression)}
	case "print":
		var prints group
		for p.peek().kind != tokenTagEnd && (len(prints) == 0 || p.accept(",")) {
			prints = append(prints, &printStatement{tag.line, p.expression()})
		}
		return prints
	case "break", "continue":
		if !p.inLoop {
			failAt(tag.line, "%q is not inside a loop", tag.text)
		}
		if tag.text == "break" {
			return flowBreak
		}
		return flowContinue
	case "with":
		return p.withTag(tag)
	case "autoescape":
		s := &autoescapeStatement{enabled: p.expression()}
		s.body, _ = p.scoped(tag, p.inLoop, "endautoescape")
		return s
	case "filter":
		s := &captureStatement{line: tag.line, filters: p.filterChain(p.filter(nil))}
		s.body, _ = p.scoped(tag, p.inLoop, "endfilter")
		return s
	case "macro":
		s := &macroStatement{name: p.assignable()}
		p.signature(s)
		p.macroBody(s, tag, "endmacro")
		return s
	case "call":
		return p.callTag(tag)
	case "block":
		return p.blockTag(tag)
	case "extends":
		if p.inScope {
			failAt(tag.line, `"extends" cannot be inside a loop, macro or block`)
		}
		return &extendsStatement{tag.line, p.templateName()}
	case "include":
		return &includeStatement{line: tag.line, name: p.templateName(), optional: p.accept("ignore", "missing"), withContext: p.context(true)}
	case "import":
		return p.importTag(tag)
	case "from":
		return p.fromTag(tag)
	}
	if p.dataTags {
		return p.dataTag(tag)
	}
	return nil
}

func (p *parser) dataTag(tag token) statement {
	switch tag.text {
	case "import_yaml", "import_json", "import_text":
		s := p.importTag(tag)
		s.filter = "load_" + strings.TrimPrefix(tag.text, "import_")
		return s
	case "load_yaml", "load_json", "load_text":
		p.expect("as")
		s := &captureStatement{line: tag.line, target: p.target(), filters: []*filterExpr{{line: tag.line, name: tag.text}}}
		s.body, _ = p.scoped(tag, false, "endload")
		return s
	case "profile":
		p.expect("as")
		label := &doStatement{tag.line, p.expression()}
		body, _ := p.block(tag, "endprofile")
		return append(group{label}, body...)
	}
	return nil
}

func (p *parser) ifTag(tag token) statement {
	defer func(was bool) { p.conditional = was }(p.conditional)
	p.conditional = true
	s, ender := new(ifStatement), "elif"
	for ender == "elif" {
		b := branch{line: p.peek().line, test: p.tuple(p.or)}
		b.body, ender = p.block(tag, "elif", "else", "endif")
		s.branches = append(s.branches, b)
	}
	if ender == "else" {
		s.otherwise, _ = p.block(tag, "endif")
	}
	return s
}

func (p *parser) forTag(tag token) statement {
	s := &forStatement{line: tag.line, target: p.target()}
	p.expect("in")
	s.items = p.tuple(p.or)
	if p.accept("if") {
		s.test = p.expression()
	}
	s.recursive = p.accept("recursive")
	var ender string
	if s.body, ender = p.scoped(tag, true, "else", "endfor"); ender == "else" {
		s.otherwise, _ = p.scoped(tag, p.inLoop && !s.recursive, "endfor")
	}
	return s
}

func (p *parser) setTag(tag token) statement {
	target := p.target()
	if p.accept("=") {
		return &setStatement{tag.line, target, p.tuple(p.expression)}
	}
	s := &captureStatement{line: tag.line, target: target}
	if p.accept("|") {
		s.filters = p.filterChain(p.filter(nil))
	}
	s.body, _ = p.scoped(tag, p.inLoop, "endset")
	return s
}

func (p *parser) filterChain(first *filterExpr) []*filterExpr {
	chain := []*filterExpr{first}
	for p.accept("|") {
		chain = append(chain, p.filter(nil))
	}
	return chain
}

func (p *parser) withTag(tag token) statement {
	s := new(withStatement)
	for p.peek().kind != tokenTagEnd {
		if len(s.sets) > 0 {
			p.expect(",")
		}
		target := p.target()
		p.expect("=")
		s.sets = append(s.sets, setStatement{tag.line, target, p.expression()})
	}
	s.body, _ = p.scoped(tag, p.inLoop, "endwith")
	return s
}

// target parses what can be assigned to: a name, a namespace's attribute, or several.
func (p *parser) target() *target {
	defer p.restoreDepth(p.depth)
	p.deeper()
	var parts []*target
	for {
		if p.accept("(") {
			parts = append(parts, p.target())
			p.expect(")")
		} else {
			t := &target{name: p.assignable()}
			if p.accept(".") {
				t.attribute = p.name()
			}
			parts = append(parts, t)
		}
		if more := p.accept(","); !more && len(parts) == 1 {
			return parts[0]
		} else if !more || p.at(")") || p.at("in") {
			return &target{parts: parts}
		}
	}
}

func (p *parser) assignable() string {
	if _, isConstant := constantNamed(p.peek().text); isConstant {
		p.unexpected("a name that can be assigned to")
	}
	return p.name()
}

func (p *parser) signature(m *macroStatement) {
	p.expect("(")
	for !p.accept(")") {
		if len(m.params) > 0 {
			p.expect(",")
		}
		line, name := p.peek().line, p.assignable()
		var fallback expr
		switch {
		case slices.Contains(m.params, name):
			failAt(line, "the parameter %q is listed twice", name)
		case p.accept("="):
			fallback = p.expression()
		case len(m.defaults) > 0 && m.defaults[len(m.defaults)-1] != nil:
			failAt(line, "the parameter %q needs a default, as the one before it has one", name)
		}
		m.params, m.defaults = append(m.params, name), append(m.defaults, fallback)
	}
}

func (p *parser) macroBody(m *macroStatement, tag token, ender string) {
	outer := p.uses
	p.uses = &m.uses
	m.body, _ = p.scoped(tag, false, ender)
	p.uses = outer
	outer.caller, outer.varargs, outer.kwargs = outer.caller || m.uses.caller, outer.varargs || m.uses.varargs, outer.kwargs || m.uses.kwargs
	m.uses.caller = m.uses.caller && !slices.Contains(m.params, "caller")
	m.uses.varargs = m.uses.varargs && !slices.Contains(m.params, "varargs")
	m.uses.kwargs = m.uses.kwargs && !slices.Contains(m.params, "kwargs")
}

func (p *parser) callTag(tag token) statement {
	caller := &macroStatement{name: "caller"}
	if p.at("(") {
		p.signature(caller)
	}
	call, ok := p.expression().(*callExpr)
	if !ok {
		failAt(tag.line, `"call" must be followed by the call of a macro`)
	}
	p.macroBody(caller, tag, "endcall")
	call.keywords = append(call.keywords, keywordExpr{"caller", caller})
	return &printStatement{tag.line, call}
}

func (p *parser) blockTag(tag token) statement {
	s := &blockStatement{line: tag.line, name: p.name(), scoped: p.accept("scoped"), required: p.accept("required")}
	if p.blocks[s.name] != nil {
		failAt(tag.line, "the block %q is defined twice", s.name)
	}
	if p.blocks == nil {
		p.blocks = map[string]*blockStatement{}
	}
	p.blocks[s.name] = s
	s.body, _ = p.scoped(tag, false, "endblock")
	p.accept(s.name)
	return s
}

func (p *parser) context(fallback bool) bool {
	return p.accept("with", "context") || !p.accept("without", "context") && fallback
}

func (p *parser) importTag(tag token) *importStatement {
	s := &importStatement{line: tag.line, name: p.templateName()}
	p.expect("as")
	s.alias, s.withContext = p.assignable(), p.context(false)
	return s
}

func (p *parser) fromTag(tag token) statement {
	s := &importStatement{line: tag.line, name: p.templateName()}
	p.expect("import")
	for !p.at("with", "context") && !p.at("without", "context") {
		name := p.assignable()
		if strings.HasPrefix(name, "_") {
			failAt(tag.line, "%q cannot be imported, as it starts with an underscore", name)
		}
		alias := name
		if p.accept("as") {
			alias = p.assignable()
		}
		if s.members = append(s.members, member{name, alias}); !p.accept(",") {
			break
		}
	}
	s.withContext = p.context(false)
	return s
}
