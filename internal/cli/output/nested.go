package output

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/printable"
)

const (
	rule       = "----------"
	deepestMap = 200
)

// Nested returns a value as the nested format lays it out, without colour.
func Nested(v data.Value) string {
	var p page
	p.nested(v, 0, "", false)
	return strings.TrimSuffix(p.String(), "\n")
}

func (p *page) nested(v data.Value, indent int, bullet string, failed bool) {
	keyColor, listColor := cyan, green
	if failed {
		keyColor, listColor = red, red
	}
	margin := spaces(indent)
	if indent > 4*deepestMap {
		v = "..."
	}
	switch t := v.(type) {
	case data.Bytes:
		if !utf8.ValidString(string(t)) {
			t = data.Bytes(data.Repr(t))
		}
		p.nested(string(t), indent, bullet, failed)
	case string:
		for _, line := range splitLines(t) {
			p.line(margin, p.paint(green, bullet+printable.Text(line)))
			bullet = spaces(len(bullet))
		}
	case *data.Map:
		if indent > 0 {
			p.line(margin, p.paint(keyColor, rule))
		}
		keys := t.Keys()
		if !t.Ordered {
			keys = sortedKeys(t)
		}
		for _, key := range keys {
			p.line(margin, p.paint(keyColor, printable.Line(data.Str(key))), ":")
			p.nested(t.Get(key), indent+4, "", failed)
		}
	case *data.List, data.Tuple:
		items, _ := data.Items(v)
		for _, item := range items {
			switch item.(type) {
			case *data.Map, *data.List, data.Tuple:
				p.line(margin, p.paint(listColor, "|_"))
				p.nested(item, indent+2, "", failed)
			default:
				p.nested(item, indent, "- ", failed)
			}
		}
	default:
		p.line(margin, p.paint(boldGold, bullet+printable.Text(data.Repr(v))))
	}
}

func sortedKeys(m *data.Map) []data.Value {
	keys, sorted := nested.SortedKeys(m)
	if !sorted {
		slices.SortStableFunc(keys, func(a, b data.Value) int { return strings.Compare(data.Str(a), data.Str(b)) })
	}
	return keys
}
