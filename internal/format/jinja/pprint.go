package jinja

import (
	"strings"

	"github.com/xssh/xssh/data"
)

const prettyWidth = 80

// Pretty returns v as Python's pprint lays it out.
func (c *Call) Pretty(v Value) string {
	p := &printer{run: c.run, sorted: true}
	p.pretty(v, 0, 0)
	return p.String()
}

// orderAnyKeys orders keys of any types, as pprint does: by type where they cannot be compared.
func (p *printer) orderAnyKeys(a, b Value) int {
	rank := func(v Value) int {
		switch v.(type) {
		case nil:
			return 0
		case data.Bytes:
			return 1
		case string:
			return 3
		}
		if isNumber(v) {
			return 2
		}
		return 4
	}
	if x, y := rank(a), rank(b); x != y || x == 0 {
		return x - y
	} else if x == 4 {
		return strings.Compare(p.repr(a), p.repr(b))
	}
	return p.order(a, b, 0)
}

func (p *printer) oneLine(v Value) string {
	line := printer{run: p.run, sorted: true}
	line.print(v)
	return line.String()
}

// pretty prints v at a column, leaving room for the closing brackets after it.
func (p *printer) pretty(v Value, column, after int) {
	p.depth++
	defer func() { p.depth-- }()
	p.descend(p.depth)
	checkTextSize(p.Len())
	line := p.oneLine(v)
	if width(line) <= prettyWidth-column-after {
		p.WriteString(line)
		return
	}
	switch t := plain(v).(type) {
	case string:
		p.prettyText(t, column, after)
	case *data.List:
		p.prettyItems("[", t.Items, "]", column, after)
	case data.Tuple:
		if len(t) == 1 {
			p.prettyItems("(", t, ",)", column, after)
		} else {
			p.prettyItems("(", t, ")", column, after)
		}
	case *data.Map:
		if t.Ordered {
			p.prettyItems("OrderedDict([", (&series{kind: itemsKind, of: t}).all(), "])", column, after)
			return
		}
		keys := p.keys(t)
		p.prettyRows("{", len(keys), "}", column, after, func(i, column, after int) {
			key := p.oneLine(keys[i]) + ": "
			p.WriteString(key)
			p.pretty(t.Get(keys[i]), column+width(key), after)
		})
	default:
		p.WriteString(line)
	}
}

func (p *printer) prettyItems(opening string, items []Value, closing string, column, after int) {
	p.prettyRows(opening, len(items), closing, column, after, func(i, column, after int) { p.pretty(items[i], column, after) })
}

func (p *printer) prettyRows(opening string, count int, closing string, column, after int, row func(i, column, after int)) {
	p.WriteString(opening)
	column += len(opening)
	for i := range count - 1 {
		row(i, column, 1)
		p.WriteString(",\n" + p.repeatText(" ", column))
	}
	if count > 0 {
		row(count-1, column, after+len(closing))
	}
	p.WriteString(closing)
}

// prettyText splits a long text into adjacent literals, at line ends and after spaces.
func (p *printer) prettyText(text string, column, after int) {
	outermost := p.depth == 1
	if outermost {
		column, after = column+1, after+1
	}
	var chunks []string
	lines := splitLines(text, true)
	for i, line := range lines {
		chunk := ""
		for line != "" {
			word := strings.TrimLeftFunc(line, func(r rune) bool { return !isSpace(r) })
			word = line[:len(line)-len(trimLeftSpace(word))]
			line = line[len(word):]
			room := prettyWidth - column
			if i == len(lines)-1 && line == "" {
				room -= after
			}
			if chunk != "" && width(data.Repr(chunk+word)) > room {
				chunks, chunk = append(chunks, data.Repr(chunk)), ""
			}
			chunk += word
		}
		chunks = append(chunks, data.Repr(chunk))
	}
	joined := p.join(chunks, "\n"+p.repeatText(" ", column))
	switch {
	case len(chunks) < 2:
		joined = data.Repr(text)
	case outermost:
		joined = "(" + joined + ")"
	}
	p.WriteString(joined)
}
