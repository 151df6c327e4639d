package filters

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/jsonio"
)

// jsonQuery is JMESPath. The Go libraries for it lose the order of maps and make every number a decimal.
func jsonQuery(c *jinja.Call) data.Value {
	c.Bind(1, "expr")
	p := &queryParser{Call: c, rest: c.Text(c.Args[0])}
	if len(p.rest) > longestQuery {
		c.Failf("the query is longer than the limit of %d characters", longestQuery)
	}
	q := p.expression(0)
	if p.rest = strings.TrimSpace(p.rest); p.rest != "" {
		p.unexpected()
	}
	return q(c.Data(c.Input))
}

const longestQuery = 10_000

// query gives a result for the current value.
type query func(data.Value) data.Value

func current(v data.Value) data.Value { return v }

func (q query) then(next query) query {
	return func(v data.Value) data.Value { return next(q(v)) }
}

// How tightly each operator binds. A projection reaches over those above bindsFlatten.
const (
	bindsPipe = iota + 1
	bindsOr
	bindsAnd
	bindsCompare
	bindsFlatten
	bindsStar
	bindsFilter
	bindsDot
	bindsNot
	bindsBracket
)

type queryParser struct {
	*jinja.Call
	rest string
}

func (p *queryParser) at(text string) bool {
	p.rest = strings.TrimLeft(p.rest, " \t\r\n")
	return strings.HasPrefix(p.rest, text)
}

func (p *queryParser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.rest = p.rest[len(text):]
	}
	return found
}

func (p *queryParser) unexpected() { p.Failf("the query is not valid from %q on", p.rest) }

func (p *queryParser) expect(text string) {
	if !p.accept(text) {
		p.unexpected()
	}
}

// operator returns the operator that comes next, and how tightly it binds, or 0.
func (p *queryParser) operator() (string, int) {
	for _, op := range []struct {
		text  string
		binds int
	}{
		{"||", bindsOr}, {"|", bindsPipe}, {"&&", bindsAnd}, {"[]", bindsFlatten}, {"[?", bindsFilter}, {"[", bindsBracket}, {".", bindsDot},
		{"==", bindsCompare}, {"!=", bindsCompare}, {"<=", bindsCompare}, {">=", bindsCompare}, {"<", bindsCompare}, {">", bindsCompare},
	} {
		if p.at(op.text) {
			return op.text, op.binds
		}
	}
	return "", 0
}

func (p *queryParser) expression(looser int) query {
	left := p.operand()
	for op, binds := p.operator(); binds > looser; op, binds = p.operator() {
		p.accept(op)
		left = p.infix(left, op, binds)
	}
	return left
}

func (p *queryParser) operand() query {
	constant := func(v data.Value) query { return func(data.Value) data.Value { return v } }
	switch {
	case p.accept("@"):
		return current
	case p.at("'"):
		return constant(p.quoted("'", "'"))
	case p.at("`"):
		text := p.quoted("`", "`")
		if value, err := jsonio.Load("", text); err == nil {
			return constant(value)
		}
		return constant(strings.TrimSpace(text))
	case p.accept("("):
		inner := p.expression(0)
		p.expect(")")
		return inner
	case p.accept("!"):
		return p.expression(bindsNot).then(func(v data.Value) data.Value { return !holds(v) })
	case p.accept("*"):
		return p.project(valuesOf, bindsStar)
	case p.accept("{"):
		return p.selectMap()
	case p.accept("[]"):
		return p.infix(current, "[]", bindsFlatten)
	case p.accept("[?"):
		return p.infix(current, "[?", bindsFilter)
	case p.accept("["):
		if q := p.bracket(); q != nil {
			return q
		}
		return p.selectList()
	}
	name := p.name()
	if p.accept("(") {
		return p.function(name)
	}
	return func(v data.Value) data.Value {
		m, _ := v.(*data.Map)
		return m.Get(name)
	}
}

// quoted takes text between two marks, with each escaped mark replaced.
func (p *queryParser) quoted(mark, escaped string) string {
	for i := 1; i < len(p.rest); i++ {
		switch p.rest[i] {
		case '\\':
			i++
		case mark[0]:
			text := p.rest[1:i]
			p.rest = p.rest[i+1:]
			return strings.ReplaceAll(text, `\`+mark, escaped)
		}
	}
	p.unexpected()
	return ""
}

func (p *queryParser) name() string {
	if p.at(`"`) {
		name, err := jsonio.Load("", `"`+p.quoted(`"`, `\"`)+`"`)
		p.Check(err)
		return p.Text(name)
	}
	rest := strings.TrimLeftFunc(p.rest, func(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) })
	if rest == p.rest || unicode.IsDigit(rune(p.rest[0])) {
		p.unexpected()
	}
	name := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	return name
}

func (p *queryParser) infix(left query, op string, binds int) query {
	switch op {
	case ".":
		if p.accept("*") {
			return left.then(p.project(valuesOf, bindsDot))
		}
		return left.then(p.afterDot(binds))
	case "[":
		q := p.bracket()
		if q == nil {
			p.unexpected()
		}
		return left.then(q)
	case "[]":
		return left.then(p.project(p.onList(p.flattened), binds))
	case "[?":
		test := p.expression(0)
		p.expect("]")
		return left.then(p.project(p.onList(func(items []data.Value) data.Value {
			return listOf(slices.DeleteFunc(slices.Clone(items), func(item data.Value) bool { return !holds(test(item)) }))
		}), binds))
	case "|":
		return left.then(p.expression(binds))
	}
	right := p.expression(binds)
	return func(v data.Value) data.Value {
		first := left(v)
		switch {
		case binds == bindsCompare:
			return p.compare(op, first, right(v))
		case holds(first) == (op == "||"):
			return first
		}
		return right(v)
	}
}

func (p *queryParser) afterDot(binds int) query {
	switch {
	case p.accept("["):
		return p.selectList()
	case p.accept("{"):
		return p.selectMap()
	}
	return p.expression(binds)
}

// project applies what follows to each item that source gives, and drops the nulls.
func (p *queryParser) project(source query, binds int) query {
	each := query(current)
	if _, next := p.operator(); p.accept(".") {
		each = p.afterDot(binds)
	} else if next > bindsFlatten {
		each = p.expression(binds)
	}
	return source.then(p.onList(func(items []data.Value) data.Value {
		var results []data.Value
		for _, item := range items {
			if result := each(item); result != nil {
				results = p.Append(results, result)
			}
		}
		return listOf(results)
	}))
}

// onList makes a query that gives null for anything but a list.
func (p *queryParser) onList(body func([]data.Value) data.Value) query {
	return func(v data.Value) data.Value {
		if !jinja.Is[*data.List](v) {
			return nil
		}
		return body(p.Items(v))
	}
}

func (p *queryParser) flattened(items []data.Value) data.Value {
	var flat []data.Value
	for _, item := range items {
		if inner, ok := item.(*data.List); ok {
			flat = p.Append(flat, inner.Items...)
		} else {
			flat = p.Append(flat, item)
		}
	}
	return listOf(flat)
}

func valuesOf(v data.Value) data.Value {
	m, ok := v.(*data.Map)
	if !ok {
		return nil
	}
	values := new(data.List)
	for _, value := range m.All() {
		values.Append(value)
	}
	return values
}

// bracket parses an index, a slice or a star after "[", or returns nil.
func (p *queryParser) bracket() query {
	inside, rest, _ := strings.Cut(p.rest, "]")
	if strings.TrimSpace(inside) == "*" {
		p.rest = rest
		return p.project(current, bindsStar)
	}
	var bounds [3]data.Value
	parts := strings.Split(inside, ":")
	for i, part := range parts {
		n, err := strconv.ParseInt(strings.TrimSpace(part), 10, 32)
		if i >= len(bounds) || err != nil && (len(parts) == 1 || strings.TrimSpace(part) != "") {
			return nil
		} else if err == nil {
			bounds[i] = n
		}
	}
	if p.rest = rest; len(parts) > 1 {
		return p.project(p.onList(func(items []data.Value) data.Value { return p.Slice(listOf(items), bounds) }), bindsStar)
	}
	return p.onList(func(items []data.Value) data.Value {
		i := p.Int(bounds[0])
		if i < -len(items) || i >= len(items) {
			return nil
		}
		return items[(i+len(items))%len(items)]
	})
}

func (p *queryParser) selectList() query {
	var parts []query
	for more := true; more; more = p.accept(",") {
		parts = append(parts, p.expression(0))
	}
	p.expect("]")
	return func(v data.Value) data.Value {
		if v == nil {
			return nil
		}
		var items []data.Value
		for _, part := range parts {
			items = p.Append(items, part(v))
		}
		return listOf(items)
	}
}

func (p *queryParser) selectMap() query {
	var names []string
	var parts []query
	for more := true; more; more = p.accept(",") {
		names = append(names, p.name())
		p.expect(":")
		parts = append(parts, p.expression(0))
	}
	p.expect("}")
	return func(v data.Value) data.Value {
		if v == nil {
			return nil
		}
		m := new(data.Map)
		for i, part := range parts {
			p.Store(m, names[i], part(v))
		}
		return m
	}
}

// holds is JMESPath's truth, in which zero is true.
func holds(v data.Value) bool { return data.Truth(v) || kindOf(v) == "number" }

func (p *queryParser) compare(op string, a, b data.Value) data.Value {
	kind := kindOf(a)
	switch {
	case op == "==" || op == "!=":
		return (kind == kindOf(b) && p.Equal(a, b)) == (op == "==")
	case kind != kindOf(b) || kind != "number" && kind != "string":
		return nil
	case op[0] == '>':
		a, b = b, a
	}
	return p.Less(a, b) || len(op) == 2 && p.Equal(a, b)
}
