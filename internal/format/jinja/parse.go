package jinja

import (
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/base/diag"
	"github.com/xssh/xssh/internal/base/memo"
)

// template is a parsed text. Its tree never changes, and holds no map or list that a render could change.
type template struct {
	body   []statement
	blocks map[string]*blockStatement
	// needs are the filters and tests that must exist even if they are never reached.
	needs []*filterExpr
	refs  References

	lastOutput outputSize
}

type templateKey struct {
	syntax Syntax
	text   string
}

// The cache is bounded because text made for one host can be a template too.
var templates = memo.Cache[templateKey, parsed]{Limit: 32 << 20}

type parsed struct {
	*template
	fault *fault
}

func parseOnce(syntax Syntax, text string) parsed {
	return templates.Get(templateKey{syntax, text}, len(text), func() parsed { return parse(syntax, text) })
}

func parse(syntax Syntax, text string) (result parsed) {
	defer func() {
		switch p := recover().(type) {
		case nil:
		case fault:
			result.fault = &p
		default:
			panic(p)
		}
	}()
	p := &parser{template: new(template), tokens: lex(syntax, text), dataTags: syntax.DataTags, uses: new(implicit)}
	p.body, _ = p.statements(token{})
	return parsed{template: p.template}
}

// compile gives the current unit its tree.
func (r *run) compile(u *unit) {
	found := parseOnce(r.Syntax, u.Text)
	if found.fault != nil {
		panic(fault{line: found.fault.line, err: syntaxError{found.fault.err}})
	}
	u.template = found.template
	for _, need := range u.needs {
		r.line = need.line
		r.function(need.name, need.isTest)
	}
}

type parser struct {
	*template
	tokens   []token
	dataTags bool
	depth    int
	uses     *implicit // of the innermost macro

	inLoop      bool
	inScope     bool // not at the top of the template
	conditional bool
}

// implicit is which of a macro's unlisted parameters its body mentions.
type implicit struct{ caller, varargs, kwargs bool }

func (p *parser) peek() token { return p.tokens[0] }

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEOF {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (t token) is(word string) bool {
	return t.text == word && (t.kind == tokenName || t.kind == tokenOperator)
}

func (t token) String() string {
	switch t.kind {
	case tokenEOF:
		return "the end of the template"
	case tokenString:
		return "a string"
	}
	return strconv.Quote(t.text)
}

// at reports whether the next tokens are these names or operators.
func (p *parser) at(words ...string) bool {
	for i, word := range words {
		if !p.tokens[i].is(word) {
			return false
		}
	}
	return true
}

func (p *parser) accept(words ...string) bool {
	found := p.at(words...)
	if found {
		p.tokens = p.tokens[len(words):]
	}
	return found
}

func (p *parser) unexpected(wanted string) {
	failAt(p.peek().line, "expected %s, but found %s", wanted, p.peek())
}

func (p *parser) expect(word string) {
	if !p.accept(word) {
		p.unexpected(strconv.Quote(word))
	}
}

func (p *parser) expectKind(kind tokenKind, wanted string) string {
	if p.peek().kind != kind {
		p.unexpected(wanted)
	}
	return p.next().text
}

func (p *parser) name() string { return p.expectKind(tokenName, "a name") }
func (p *parser) endTag()      { p.expectKind(tokenTagEnd, "the end of the tag") }

// deeper counts a level of the tree. The caller restores p.depth.
func (p *parser) deeper() {
	if p.depth++; p.depth > maxSyntaxDepth {
		failAt(p.peek().line, "tags and expressions nest more than %d deep", maxSyntaxDepth)
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

// statements parses up to a tag that is one of enders, and returns which.
func (p *parser) statements(opening token, enders ...string) (body []statement, ender string) {
	defer p.restoreDepth(p.depth)
	p.deeper()
	for {
		switch t := p.next(); t.kind {
		case tokenText:
			body = append(body, &textStatement{t.line, t.text})
		case tokenPrintStart:
			body = append(body, &printStatement{t.line, p.tuple(p.expression)})
			p.expectKind(tokenPrintEnd, "the end of the expression")
		case tokenTagStart:
			tag := p.peek()
			if p.expectKind(tokenName, "the name of a tag"); slices.Contains(enders, tag.text) {
				return body, tag.text
			}
			s := p.statement(tag)
			if s == nil {
				p.unknownTag(tag, opening, enders)
			}
			body = append(body, s)
			p.endTag()
		default:
			if len(enders) > 0 {
				failAt(opening.line, "this %q has no %q", opening.text, enders[len(enders)-1])
			}
			return body, ""
		}
	}
}

func (p *parser) unknownTag(tag, opening token, enders []string) {
	known := strings.Fields("for if set do with filter macro call include import from extends block break continue print autoescape raw")
	if p.dataTags {
		known = append(known, "import_yaml", "import_json", "import_text", "load_yaml", "load_json", "load_text", "profile")
	}
	hint := diag.Suggest(tag.text, append(known, enders...))
	switch closes := strings.HasPrefix(tag.text, "end") || tag.text == "else" || tag.text == "elif"; {
	case closes && len(enders) > 0:
		failAt(tag.line, "unexpected %q: the %q on line %d needs its %q first", tag.text, opening.text, opening.line, enders[len(enders)-1])
	case closes:
		failAt(tag.line, "unexpected %q: no block is open", tag.text)
	}
	failAt(tag.line, "there is no tag %q%s", tag.text, hint)
}

// block parses the rest of an opening tag and the body after it.
func (p *parser) block(opening token, enders ...string) ([]statement, string) {
	p.accept(":")
	p.endTag()
	return p.statements(opening, enders...)
}

// scoped is block, for a body that has variables of its own.
func (p *parser) scoped(opening token, inLoop bool, enders ...string) ([]statement, string) {
	wasInLoop, wasInScope, wasConditional := p.inLoop, p.inScope, p.conditional
	p.inLoop, p.inScope, p.conditional = inLoop, true, false
	body, ender := p.block(opening, enders...)
	p.inLoop, p.inScope, p.conditional = wasInLoop, wasInScope, wasConditional
	return body, ender
}
