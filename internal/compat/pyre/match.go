package pyre

import (
	"slices"
	"unicode/utf8"
)

// Match is one match. Start and End are byte offsets.
type Match struct {
	Start, End int

	text    string
	names   []string
	spans   [][2]int
	endRune int
}

// Span returns a group's byte offsets, or -1 twice if it took no part.
func (m *Match) Span(n int) (start, end int) {
	if n < 0 || n >= len(m.spans) {
		return -1, -1
	}
	return m.spans[n][0], m.spans[n][1]
}

// Group returns a group's text (0 is the whole match) and whether it took part.
func (m *Match) Group(n int) (string, bool) {
	start, end := m.Span(n)
	if start < 0 {
		return "", false
	}
	return m.text[start:end], true
}

// Named is Group by name.
func (m *Match) Named(name string) (string, bool) {
	if name == "" {
		return "", false
	}
	return m.Group(slices.Index(m.names, name))
}

// Groups returns the text of each group from the first on, or nil for one that took no part.
func (m *Match) Groups() []any {
	groups := make([]any, len(m.spans)-1)
	for i := range groups {
		if text, ok := m.Group(i + 1); ok {
			groups[i] = text
		}
	}
	return groups
}

// Expand fills in a replacement template, as Sub does.
func (m *Match) Expand(replacement string) (string, error) {
	t, err := parseTemplate(replacement, m.names)
	return t.expand(m), err
}

// subject is text as the characters that the engine works on.
type subject struct {
	text    string
	runes   []rune
	offsets []int // of each rune and of the end; nil when each rune is one byte
}

// A byte that is not UTF-8 becomes a surrogate, as in Python, so that it equals only itself.
const strayBase = 0xDC00

func newSubject(text string) subject {
	count := utf8.RuneCountInString(text)
	s := subject{text: text, runes: make([]rune, 0, count)}
	if count != len(text) {
		s.offsets = make([]int, 0, count+1)
	}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == utf8.RuneError && size == 1 {
			r = strayBase + rune(text[i])
		}
		s.runes = append(s.runes, r)
		if s.offsets != nil {
			s.offsets = append(s.offsets, i)
		}
		i += size
	}
	if s.offsets != nil {
		s.offsets = append(s.offsets, len(text))
	}
	return s
}

func (s subject) offset(index int) int {
	if s.offsets == nil {
		return index
	}
	return s.offsets[index]
}
