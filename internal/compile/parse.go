package compile

import (
	"cmp"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// slsFile is one rendered SLS, taken apart.
type slsFile struct {
	declarations []*declaration
	extensions   []*declaration
	excludes     []data.Value
	includes     []data.Value
	includePos   diag.Pos
}

type parser struct {
	sls, saltenv string
	includedFrom []string
	pos          func(line int) diag.Pos
	faults       []error
}

func (p *parser) fault(line int, format string, args ...any) {
	p.faults = append(p.faults, diag.Errorf(p.pos(line), format, args...))
}

func (p *parser) file(top *data.Map) *slsFile {
	file := new(slsFile)
	for key, value := range top.All() {
		line := top.Line(key)
		switch id, _ := key.(string); {
		case id == "include":
			file.includes, file.includePos = p.list(id, value, line), p.pos(line)
		case id == "exclude" || id == "__exclude__":
			for _, item := range p.list(id, value, line) {
				if err := checkExclude(item); err != nil {
					p.fault(line, "%w", err)
				}
				file.excludes = append(file.excludes, item)
			}
		case id == "extend":
			file.extensions = p.extensions(value, line)
		case id == "__extend__":
			for _, group := range p.list(id, value, line) {
				file.extensions = append(file.extensions, p.extensions(group, line)...)
			}
		case strings.HasPrefix(id, "__"):
		default:
			if d := p.declaration(key, value, line); d != nil {
				d.includedFrom = p.includedFrom
				file.declarations = append(file.declarations, d)
			}
		}
	}
	return file
}

func (p *parser) list(key string, value data.Value, line int) []data.Value {
	items, ok := data.Items(value)
	if !ok {
		p.fault(line, "%s must be a list, not %s", key, data.TypeName(value))
	}
	return items
}

func (p *parser) extensions(value data.Value, line int) []*declaration {
	ids, ok := value.(*data.Map)
	if !ok {
		p.fault(line, "extend must be a map of ids, not %s", data.TypeName(value))
	}
	extensions := []*declaration{}
	for id, body := range ids.All() {
		if d := p.declaration(id, body, cmp.Or(ids.Line(id), line)); d != nil {
			extensions = append(extensions, d)
		}
	}
	return extensions
}

func (p *parser) declaration(key, value data.Value, line int) *declaration {
	id, ok := key.(string)
	if !ok {
		p.fault(line, "the id %s is %s; put it in quotes", data.Repr(key), data.TypeName(key))
		return nil
	}
	body, ok := value.(*data.Map)
	if function, _ := value.(string); strings.Contains(function, ".") {
		body = data.NewMap(function, new(data.List))
	} else if !ok {
		p.fault(line, "%q must hold a state function such as file.managed, not %s", id, data.TypeName(value))
		return nil
	}
	d := &declaration{
		id: id, pos: p.pos(line),
		sls: cmp.Or(body.Text("__sls__"), p.sls), saltenv: cmp.Or(body.Text("__env__"), p.saltenv),
	}
	// Salt numbers the blocks that name only a module ahead of the others.
	for _, wantDotted := range []bool{false, true} {
		for key, value := range body.All() {
			name := data.Str(key)
			if strings.Contains(name, ".") == wantDotted && !strings.HasPrefix(name, "__") {
				p.addBlock(d, name, value, cmp.Or(body.Line(key), line))
			}
		}
	}
	return d
}

func (p *parser) addBlock(d *declaration, name string, value data.Value, line int) {
	module, function, dotted := strings.Cut(name, ".")
	args, ok := data.Items(value)
	switch {
	case value == nil:
		p.fault(line, "%q: %s has a colon but no arguments; remove the colon or write []", d.id, name)
	case !ok:
		p.fault(line, "%q: the arguments of %s must be a list, each starting with a dash, not %s", d.id, name, data.TypeName(value))
	case d.block(module) != nil:
		p.fault(line, "%q has more than one %s state; give each its own id", d.id, module)
	default:
		const functionAndOrder = 2
		b := &block{module: module, args: append(make([]data.Value, 0, len(args)+functionAndOrder), args...), pos: p.pos(line)}
		if dotted {
			b.args = append(b.args, function)
		}
		d.blocks = append(d.blocks, b)
	}
}
