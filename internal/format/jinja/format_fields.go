package jinja

import (
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// percentFormat is one use of Python's % on a text.
type percentFormat struct {
	*run
	rest    string
	operand Value
	args    []Value
	escapes bool
}

func (r *run) percent(format string, operand Value, escapes bool) string {
	p := percentFormat{run: r, rest: format, operand: operand, args: []Value{operand}, escapes: escapes}
	// Python lets anything with items, other than text, go unused.
	mayGoUnused := isSeries(operand, rangeKind) || IsUndefined(operand)
	switch t := bare(operand).(type) {
	case data.Tuple:
		p.args = t
	case *data.Map, *data.List, data.Bytes:
		mayGoUnused = true
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(p.rest, "%")
		if b.WriteString(before); !found {
			break
		}
		p.rest = after
		b.WriteString(p.field())
		checkTextSize(b.Len())
	}
	if len(p.args) > 0 && !mayGoUnused {
		failf("the format has fewer places than it was given values")
	}
	r.makeText(b.Len())
	return b.String()
}

func (p *percentFormat) accept(choices string) (c byte) {
	if p.rest != "" && strings.IndexByte(choices, p.rest[0]) >= 0 {
		c, p.rest = p.rest[0], p.rest[1:]
	}
	return c
}

func (p *percentFormat) next() Value {
	if len(p.args) == 0 {
		failf("the format has more places than it was given values")
	}
	v := p.args[0]
	p.args = p.args[1:]
	return v
}

func (p *percentFormat) count() (n int) {
	if p.accept("*") == 0 {
		n, p.rest = cutCount(p.rest)
		return max(n, 0)
	}
	n, ok := toIndex(p.next())
	if !ok {
		failf("a * in a format needs an integer")
	}
	return n
}

func (p *percentFormat) named() {
	name, rest, _ := strings.Cut(p.rest, ")")
	m, ok := defined(p.operand).(*data.Map)
	if !ok {
		failf("a format with names needs a map, not %s", typeName(p.operand))
	}
	if !m.Has(name) {
		defined(p.missing(m, name, nil))
	}
	p.rest, p.args = rest, []Value{m.Get(name)}
}

func (p *percentFormat) field() string {
	if p.accept("%") != 0 {
		return "%"
	}
	if p.accept("(") != 0 {
		p.named()
	}
	l := layout{precision: -1}
	for flag := p.accept("-+ #0"); flag != 0; flag = p.accept("-+ #0") {
		switch flag {
		case '-':
			l.align = '<'
		case '#':
			l.alternate = true
		case '0':
			l.zero = true
		default:
			l.sign = max(l.sign, flag) // + beats a space
		}
	}
	if l.width = p.count(); l.width < 0 {
		l.width, l.align = -l.width, '<'
	}
	if p.accept(".") != 0 {
		l.precision = max(p.count(), 0)
	}
	p.accept("hlL")
	if l.verb = p.accept("sracdiuoxXeEfFgG"); l.verb == 0 {
		failf("%q is not a valid place in a format: write %%%% for a percent sign", "%"+p.rest[:byteOffset(p.rest, 1)])
	}
	return p.value(p.next(), l)
}

func (p *percentFormat) value(v Value, l layout) string {
	switch l.verb {
	case 's', 'r', 'a':
		text := p.convert(v, l.verb)
		if p.escapes && !Is[Markup](v) {
			text = p.escapeHTML(text)
		}
		return p.formatText(text, l)
	case 'c':
		if text, ok := v.(string); ok && width(text) == 1 {
			return p.pad("", text, l)
		}
	default:
		if l.zero && l.align == 0 {
			l.fill = "0"
		}
	}
	switch verb := rune(l.verb); {
	case isNumber(v) && strings.ContainsRune("eEfFgG", verb):
		return p.formatFloat(toFloat(v), l)
	case isInteger(v), isNumber(v) && strings.ContainsRune("diu", verb):
		return p.formatInteger(toBig(truncate(v)), l)
	}
	failf("%%%c in a format does not suit %s", l.verb, typeName(defined(v)))
	return ""
}

// braceFormat is one use of Python's str.format.
type braceFormat struct {
	*Call
	named               *data.Map
	automatic, numbered int // how many places of each kind there were
}

func (f *braceFormat) expand(format string, depth int) string {
	if depth > 2 {
		f.Failf("the braces nest too deeply")
	}
	var b strings.Builder
	for {
		i := strings.IndexAny(format, "{}")
		if i < 0 {
			return b.String() + format
		}
		b.WriteString(format[:i])
		if format = format[i:]; len(format) > 1 && format[1] == format[0] {
			b.WriteByte(format[0])
			format = format[2:]
			continue
		}
		end := closingBrace(format)
		if end < 0 {
			f.Failf("a %c has no partner: write it twice to mean the character", format[0])
		}
		b.WriteString(f.field(format[1:end], depth))
		checkTextSize(b.Len())
		format = format[end+1:]
	}
}

func closingBrace(format string) int {
	open := 0
	for i := 0; i < len(format) && open >= 0; i++ {
		switch format[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

// cutAny splits a text before the first of some characters.
func cutAny(text, characters string) (before, from string) {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

func (f *braceFormat) field(field string, depth int) string {
	name, rest := cutAny(field, ".[!:")
	v := f.argument(name)
	for rest != "" && rest[0] != ':' {
		switch kind := rest[0]; {
		case kind == '.':
			name, rest = cutAny(rest[1:], ".[!:")
			v = f.run.attribute(v, name)
		case kind == '[' && strings.Contains(rest, "]"):
			name, rest, _ = strings.Cut(rest[1:], "]")
			var key Value = name
			if index, err := strconv.ParseUint(name, 10, 31); err == nil {
				key = int64(index)
			}
			v = f.run.item(v, key, nil)
		case kind == '!' && len(rest) > 1 && strings.Contains("sra", rest[1:2]):
			v, rest = f.run.convert(v, rest[1]), rest[2:]
		default:
			f.Failf("{%s} is not a valid place", field)
		}
	}
	return f.run.formatValue(v, f.expand(strings.TrimPrefix(rest, ":"), depth+1))
}

func (f *braceFormat) argument(name string) Value {
	index, rest := cutCount(name)
	switch {
	case name == "":
		index = f.automatic
		f.automatic++
	case rest == "":
		f.numbered++
	case f.named.Has(name):
		return f.named.Get(name)
	default:
		f.Failf("no value was given for {%s}", name)
	}
	if f.automatic > 0 && f.numbered > 0 {
		f.Failf("{} cannot be mixed with numbered places")
	}
	if index >= len(f.Args) {
		f.Failf("there are more places than values")
	}
	return f.Args[index]
}
