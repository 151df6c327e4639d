package jinja

// References is the other files that a template spells out.
type References struct {
	// Templates is the literal parts of the names that it imports, includes or extends.
	Templates []string
	// URLs is its literals that look like one.
	URLs []string

	named []namedTemplate
}

// ReferencesOf parses a template without running it. One with a syntax error refers to nothing.
// The caller must not change the result.
func ReferencesOf(syntax Syntax, text string) References {
	if found := parseOnce(syntax, text); found.fault == nil {
		return found.refs
	}
	return References{}
}

// templateName parses the expression that names another template.
func (p *parser) templateName() expr {
	line := p.peek().line
	name := p.expression()
	if literal, ok := name.(*constant); ok {
		if text, ok := literal.value.(string); ok {
			p.refs.named = append(p.refs.named, namedTemplate{text, line})
		}
	}
	p.noteLiterals(name)
	return name
}

func (p *parser) noteLiterals(e expr) {
	switch e := e.(type) {
	case *constant:
		if text, ok := e.value.(string); ok {
			p.refs.Templates = append(p.refs.Templates, text)
		}
	case *binaryExpr:
		p.noteLiterals(e.left)
		p.noteLiterals(e.right)
	case concatExpr:
		for _, part := range e {
			p.noteLiterals(part)
		}
	}
}
