package jinja

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/yamlio"
)

// str is Python's str.
func (r *run) str(v Value) string {
	switch t := v.(type) {
	case string:
		return t
	case Markup:
		return string(t)
	case int64:
		return strconv.FormatInt(t, 10)
	case *module:
		return t.text
	}
	if isBlank(v) {
		return ""
	}
	return r.repr(v)
}

// repr is Python's repr. Unlike [data.Repr] it keeps to the limits, and shows
// a map from an SLS file as the OrderedDict that it is in Salt.
func (r *run) repr(v Value) string {
	p := printer{run: r}
	p.print(v)
	return p.String()
}

// display is str for {{ }}, where Salt shows every map in braces.
func (r *run) display(v Value) string {
	switch v.(type) {
	case *data.Map, *data.List, data.Tuple:
		p := printer{run: r, braces: true}
		p.print(v)
		return p.String()
	}
	return r.str(v)
}

type printer struct {
	*run
	strings.Builder
	braces bool
	sorted bool    // maps are shown in the order of their keys
	open   []Value // containers being printed, to notice one inside itself
	depth  int
	lists  int // how many of the enclosing containers are not maps
}

func (p *printer) print(v Value) {
	p.depth++
	p.descend(p.depth)
	p.spend(stepCost)
	switch t := bare(v).(type) {
	case data.Tuple:
		if len(t) == 1 {
			p.sequence("(", t, ",)")
		} else {
			p.sequence("(", t, ")")
		}
	case *data.List:
		p.container(v, "[...]", func() { p.sequence("[", t.Items, "]") })
	case *data.Map:
		p.container(v, "{...}", func() { p.mapping(t) })
	case *series:
		p.series(t)
	case *namespace:
		p.container(v, "...", func() { p.namespace(t) })
	default:
		// Salt prints the values of a map with str, which an undefined one refuses.
		if p.braces && p.lists == 0 && isBlank(v) {
			break
		}
		text := data.Repr(t)
		p.allocate(len(text))
		p.WriteString(text)
	}
	checkTextSize(p.Len())
	p.depth--
}

func (p *printer) container(v Value, again string, body func()) {
	if slices.Contains(p.open, v) {
		p.WriteString(again)
		return
	}
	p.open = append(p.open, v)
	body()
	p.open = p.open[:len(p.open)-1]
}

func (p *printer) sequence(opening string, items []Value, closing string) {
	p.WriteString(opening)
	p.lists++
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item)
	}
	p.lists--
	p.WriteString(closing)
}

func (p *printer) mapping(m *data.Map) {
	if m.Ordered && !p.braces {
		if m.Len() == 0 {
			p.WriteString("OrderedDict()")
		} else {
			p.sequence("OrderedDict([", (&series{kind: itemsKind, of: m}).all(), "])")
		}
		return
	}
	p.WriteByte('{')
	for i, key := range p.keys(m) {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(key)
		p.WriteString(": ")
		p.mapValue(m.Get(key))
	}
	p.WriteByte('}')
}

// mapValue prints text with a line break or tab in YAML's quotes under {{ }}, since in Python's YAML would read a backslash and a letter.
func (p *printer) mapValue(v Value) {
	text, isText := bare(v).(string)
	if !p.braces || !isText || !strings.ContainsAny(text, "\n\r\t") {
		p.print(v)
		return
	}
	quoted := yamlio.DoubleQuoted(text)
	p.allocate(len(quoted))
	p.WriteString(quoted)
	checkTextSize(p.Len())
}

func (p *printer) keys(m *data.Map) []Value {
	keys := m.Keys()
	if p.sorted {
		slices.SortStableFunc(keys, p.orderAnyKeys)
	}
	return keys
}

func (p *printer) series(s *series) {
	switch {
	case s.kind == generatorKind:
		p.WriteString("<generator object>")
	case s.kind == rangeKind && s.bounds[2] == 1:
		fmt.Fprintf(p, "range(%d, %d)", s.bounds[0], s.bounds[1])
	case s.kind == rangeKind:
		fmt.Fprintf(p, "range(%d, %d, %d)", s.bounds[0], s.bounds[1], s.bounds[2])
	case s.kind == setKind && s.size() == 0:
		p.WriteString("set()")
	case s.kind == setKind:
		p.sequence("{", s.all(), "}")
	default:
		if s.of.Ordered {
			p.WriteByte('o')
		}
		p.sequence([...]string{keysKind: "dict_keys([", valuesKind: "dict_values([", itemsKind: "dict_items(["}[s.kind], s.all(), "])")
	}
}

func (p *printer) namespace(n *namespace) {
	attributes := new(data.Map)
	for _, v := range n.vars {
		attributes.Set(v.name, v.value)
	}
	p.WriteString("<Namespace ")
	p.mapping(attributes)
	p.WriteByte('>')
}
