package jinja

import (
	"maps"
	"slices"
)

// page is a template together with those that it extends.
type page struct {
	// blocks has the definitions of each block, the most derived first.
	blocks map[string][]definition
	// parent is the template to run next. While it is set, out is put aside.
	parent     *unit
	parentLine int
	out        *output
}

type definition struct {
	*blockStatement
	unit *unit
}

func (p *page) addBlocks(u *unit) {
	for name, block := range u.blocks {
		if p.blocks == nil {
			p.blocks = map[string][]definition{}
		}
		p.blocks[name] = append(p.blocks[name], definition{block, u})
	}
}

func (r *run) runTemplate(u *unit, top *scope) {
	p := new(page)
	top.page = p
	p.addBlocks(u)
	depth := len(r.stack)
	for r.execute(u.body, top); p.parent != nil; r.execute(u.body, top) {
		u, p.parent, r.out, r.line = p.parent, nil, p.out, p.parentLine
		r.enter(u, "extended")
	}
	for len(r.stack) > depth {
		r.leave()
	}
}

type extendsStatement struct {
	line int
	name expr
}

func (e *extendsStatement) execute(r *run, s *scope) flow {
	name, p := e.name.eval(r, s), s.page
	if r.line = e.line; p.parent != nil {
		failf("a template can extend only one other")
	}
	p.parent, p.parentLine = r.load(name, "extended", false), e.line
	p.addBlocks(p.parent)
	p.out, r.out = r.out, new(output)
	return flowNext
}

type blockStatement struct {
	line             int
	name             string
	scoped, required bool
	body             []statement
}

func (b *blockStatement) execute(r *run, s *scope) flow {
	top := s.top()
	if top.page.parent != nil {
		return flowNext
	}
	if r.line = b.line; !b.scoped {
		s = s.blockBase()
	}
	definitions := top.page.blocks[b.name]
	if b.required && len(definitions) == 1 {
		failf("the block %q is required, but no template fills it", b.name)
	}
	r.runBlock(definitions, s)
	return flowNext
}

// blockBase returns what an unscoped block sees: what the block around it was given, or else the template's top.
func (s *scope) blockBase() *scope {
	for ; s.page == nil; s = s.parent {
		if len(s.vars) > 0 && s.vars[0].name == "super" {
			return s.parent
		}
	}
	return s
}

func (r *run) runBlock(definitions []definition, outer *scope) {
	s := &scope{parent: outer}
	s.set("super", r.blockValue(definitions[0].name, definitions[1:], outer))
	r.enter(definitions[0].unit, "used as a block")
	r.execute(definitions[0].body, s)
	r.leave()
}

func (r *run) blockValue(name string, definitions []definition, outer *scope) Value {
	if len(definitions) == 0 {
		return r.undefinedf("no parent template has a block %q", name)
	}
	return &blockReference{r, definitions, outer}
}

// blockReference is a block that can be called: super, or a member of self.
type blockReference struct {
	run         *run
	definitions []definition
	outer       *scope
}

func (b *blockReference) Repr() string    { return "<block " + b.definitions[0].name + ">" }
func (b *blockReference) Names() []string { return []string{"super"} }

func (b *blockReference) Member(name string) (Value, bool) {
	return b.run.blockValue(b.definitions[0].name, b.definitions[1:], b.outer), name == "super"
}

func (b *blockReference) call(c *Call) Value {
	c.Name = b.definitions[0].name
	c.Bind(0)
	r := c.run
	return r.printed(r.capture(func() { r.runBlock(b.definitions, b.outer) }))
}

type self struct {
	run *run
	top *scope
}

func (s *self) Repr() string    { return "<TemplateReference>" }
func (s *self) Names() []string { return slices.Collect(maps.Keys(s.top.page.blocks)) }

func (s *self) Member(name string) (Value, bool) {
	definitions := s.top.page.blocks[name]
	return s.run.blockValue(name, definitions, s.top), len(definitions) > 0
}
