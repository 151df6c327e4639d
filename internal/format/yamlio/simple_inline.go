package yamlio

import (
	"hash/maphash"
	"strings"

	"github.com/xssh/xssh/data"
)

// inline reads a scalar or a flow collection that ends on its line.
func (r *simpleReader) inline(inFlow bool) (data.Value, bool) {
	switch r.peek(0) {
	case '[':
		return r.flowList()
	case '{':
		return r.flowMap()
	}
	return r.oneLineScalar(inFlow)
}

func (r *simpleReader) flowList() (data.Value, bool) {
	first := len(r.items)
	ok := r.flow(']', func() bool {
		item, ok := r.inline(true)
		r.items = append(r.items, item)
		return ok
	})
	return r.closeList(first), ok
}

func (r *simpleReader) flowMap() (data.Value, bool) {
	first := len(r.entries)
	ok := r.flow('}', func() bool {
		key, ok := r.entryKey(true)
		if r.skipSpaces(); !ok {
			return false
		}
		value, ok := r.inline(true)
		r.entries = append(r.entries, simpleEntry{key, value, r.line})
		return ok
	})
	if !ok {
		return nil, false
	}
	return r.closeMap(first)
}

// flow reads the brackets and commas of a collection, and has member read what is between them.
func (r *simpleReader) flow(closing byte, member func() bool) bool {
	r.at++
	r.depth++
	for r.skipSpaces(); r.peek(0) != closing; r.skipSpaces() {
		if r.depth >= maxSimpleDepth || !member() {
			return false
		}
		if r.skipSpaces(); r.peek(0) == ',' {
			r.at++
		} else if r.peek(0) != closing {
			return false
		}
	}
	r.at++
	return true
}

func (r *simpleReader) oneLineScalar(inFlow bool) (data.Value, bool) {
	switch c := r.peek(0); c {
	case '\'', '"':
		return r.quoted(c)
	case '-', '.':
		if next := r.peek(1); next == ' ' || next == '\n' || next == c && r.at == r.lineStart {
			return nil, false // an item of a list, or perhaps the edge of a document
		}
	case '\n', '?', ':', ',', '[', ']', '{', '}', '#', '&', '*', '!', '|', '>', '%', '@', '`':
		return nil, false
	}
	text := r.plainText(inFlow)
	recent := r.recentFor(text)
	if recent.written != text {
		r.plainNode.Value = text
		value, err := r.build(&r.plainNode)
		if err != nil {
			return nil, false
		}
		*recent = recentScalar{text, value}
	}
	return recent.value, true
}

// recentScalar spares typing and allocating a scalar again: an SLS repeats the same few words.
type recentScalar struct {
	written string // with its quotes
	value   data.Value
}

var recentSeed = maphash.MakeSeed()

func (r *simpleReader) recentFor(written string) *recentScalar {
	return &r.recent[maphash.String(recentSeed, written)%uint64(len(r.recent))]
}

func (r *simpleReader) plainText(inFlow bool) string {
	start, end := r.at, r.at
	for ; ; r.at++ {
		var ends bool
		switch r.peek(0) {
		case ' ':
			continue
		case '\n':
			ends = true
		case ':':
			ends = r.atIndicator(':')
		case '#':
			ends = r.at > end
		case ',', '?', '[', ']', '{', '}':
			ends = inFlow
		}
		if ends {
			return r.text[start:end]
		}
		end = r.at + 1
	}
}

func (r *simpleReader) quoted(quote byte) (data.Value, bool) {
	const escapes, meanings = `"\nt`, "\"\\\n\t"
	var unescaped []byte
	opening := r.at
	r.at++
	for start := r.at; r.peek(0) != '\n'; r.at++ {
		var meant byte
		switch c := r.peek(0); {
		case c == '\\' && quote == '"':
			which := strings.IndexByte(escapes, r.peek(1))
			if which < 0 {
				return nil, false
			}
			meant = meanings[which]
		case c != quote:
			continue
		case c == '\'' && r.peek(1) == c:
			meant = c
		default:
			r.at++
			recent := r.recentFor(r.text[opening:r.at])
			if recent.written != r.text[opening:r.at] {
				*recent = recentScalar{r.text[opening:r.at], string(unescaped) + r.text[start:r.at-1]}
			}
			return recent.value, true
		}
		unescaped = append(append(unescaped, r.text[start:r.at]...), meant)
		r.at++
		start = r.at + 1
	}
	return nil, false
}
