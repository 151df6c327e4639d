package compile

import (
	"cmp"
	"errors"
	"fmt"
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

func checkExclude(item data.Value) error {
	if _, isName := item.(string); isName {
		return nil
	}
	if kind, _ := first(item); (kind == "sls" || kind == "id") && item.(*data.Map).Len() == 1 {
		return nil
	}
	return fmt.Errorf(`cannot exclude %s: write "sls: NAME" or "id: ID"`, data.Repr(item))
}

// verify finds the blocks that cannot become chunks.
func verify(declarations []*declaration) error {
	var errs []error
	for _, d := range declarations {
		for _, b := range d.blocks {
			if err := b.verify(); err != nil {
				errs = append(errs, diag.Errorf(b.pos, "%q: %w", d.id, err))
			}
		}
	}
	return errors.Join(errs...)
}

func (b *block) verify() error {
	var functions []string
	for _, argument := range b.args {
		if function, ok := argument.(string); ok {
			if strings.Contains(strings.TrimSpace(function), " ") {
				// Only its start is shown: the rest may be a secret.
				return fmt.Errorf("the argument %q needs a colon after its name", strings.Fields(function)[0]+" ...")
			}
			functions = append(functions, function)
		}
		switch key, value := first(argument); key {
		case "names", "require", "watch", "prereq", "onchanges":
			items, ok := data.Items(value)
			if !ok {
				return fmt.Errorf("%s must be a list, not %s", key, data.TypeName(value))
			}
			if key == "names" {
				continue
			}
			if argument.(*data.Map).Len() > 1 {
				return fmt.Errorf("the argument after %s needs a dash of its own", key)
			}
			for _, item := range items {
				if _, err := parseReference(key, item); err != nil {
					return err
				}
			}
		}
	}
	switch {
	case len(functions) > 1:
		return fmt.Errorf("%s has more than one function (%s); is a colon or a space missing?", b.module, strings.Join(functions, ", "))
	case len(functions) == 0 && b.module != "require" && b.module != "watch":
		return fmt.Errorf("%s names no function", b.module)
	}
	return nil
}

// reference is an item of a requisite. The module is "" for a bare id, and "sls" for a whole SLS.
type reference struct{ module, name string }

func parseReference(requisite string, item data.Value) (reference, error) {
	if id, ok := item.(string); ok {
		return reference{name: id}, nil
	}
	module, name := first(item)
	switch name.(type) {
	case *data.Map, *data.List:
		module = ""
	}
	if module == "" {
		return reference{}, fmt.Errorf(`an item of %s must be an id or "module: id", not %s`, requisite, data.Repr(item))
	}
	if short, _, dotted := strings.Cut(module, "."); dotted {
		return reference{}, fmt.Errorf("%s takes a module, not a function: write %q for %q", requisite, short, module)
	}
	return reference{module: module, name: data.Str(name)}, nil
}
