package data

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Str returns v as Python's str prints it: text as it is, and all else as [Repr] does.
func Str(v Value) string {
	if text, ok := v.(string); ok {
		return text
	}
	return Repr(v)
}

// Repr returns v as Python's repr prints it, such as {'a': [1, None, True]}.
func Repr(v Value) string {
	var p printer
	p.print(v)
	return p.String()
}

// String returns the map as [Repr] prints it.
func (m *Map) String() string { return Repr(m) }

// String returns the list as [Repr] prints it.
func (l *List) String() string { return Repr(l) }

type printer struct {
	strings.Builder
	open []Value // containers being printed, to notice one inside itself
}

func (p *printer) print(v Value) {
	switch t := v.(type) {
	case nil:
		p.WriteString("None")
	case bool:
		if t {
			p.WriteString("True")
		} else {
			p.WriteString("False")
		}
	case int64:
		p.WriteString(strconv.FormatInt(t, 10))
	case float64:
		p.WriteString(formatFloat(t))
	case string:
		p.quote(t, false)
	case Bytes:
		p.WriteByte('b')
		p.quote(string(t), true)
	case Tuple:
		p.WriteByte('(')
		p.items(t)
		if len(t) == 1 {
			p.WriteByte(',')
		}
		p.WriteByte(')')
	case *List:
		p.container(v, '[', ']', func() { p.items(t.Items) })
	case *Map:
		p.container(v, '{', '}', func() { p.pairs(t) })
	case Object:
		p.WriteString(t.Repr())
	default:
		fmt.Fprint(p, v)
	}
}

func (p *printer) container(v Value, opening, closing byte, body func()) {
	p.WriteByte(opening)
	if slices.Contains(p.open, v) {
		p.WriteString("...")
	} else {
		p.open = append(p.open, v)
		body()
		p.open = p.open[:len(p.open)-1]
	}
	p.WriteByte(closing)
}

func (p *printer) items(items []Value) {
	for i, item := range items {
		if i > 0 {
			p.WriteString(", ")
		}
		p.print(item)
	}
}

func (p *printer) pairs(m *Map) {
	separator := ""
	for key, value := range m.All() {
		p.WriteString(separator)
		p.print(key)
		p.WriteString(": ")
		p.print(value)
		separator = ", "
	}
}

func (p *printer) quote(text string, binary bool) {
	mark := '\''
	if strings.Contains(text, "'") && !strings.Contains(text, `"`) {
		mark = '"'
	}
	p.WriteRune(mark)
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		rawByte := binary || r == utf8.RuneError && size == 1
		if rawByte {
			r, size = rune(text[0]), 1
		}
		text = text[size:]
		switch {
		case r == mark || r == '\\':
			p.WriteByte('\\')
			p.WriteRune(r)
		case r == '\n':
			p.WriteString(`\n`)
		case r == '\r':
			p.WriteString(`\r`)
		case r == '\t':
			p.WriteString(`\t`)
		case r >= ' ' && r < 0x7f, r > 0x7f && !rawByte && unicode.IsPrint(r):
			p.WriteRune(r)
		case r <= 0xff:
			fmt.Fprintf(p, `\x%02x`, r)
		case r <= 0xffff:
			fmt.Fprintf(p, `\u%04x`, r)
		default:
			fmt.Fprintf(p, `\U%08x`, r)
		}
	}
	p.WriteRune(mark)
}

func formatFloat(f float64) string {
	size := math.Abs(f)
	switch {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size != 0 && (size < 1e-4 || size >= 1e16):
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	}
	return strconv.FormatFloat(f, 'f', -1, 64)
}
