package pyre

import "slices"

// Match is one match. Start and End are byte offsets.
type Match struct {
	Start, End int

	text    string
	of      *Regexp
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
	return m.Group(slices.Index(m.of.names, name))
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
	t, err := parseTemplate(replacement, m.of.names, m.of.bytes)
	return t.expand(m), err
}
