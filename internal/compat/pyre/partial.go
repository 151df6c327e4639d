package pyre

import "strings"

// This file has what the translator does differently for a partial pattern: see [windowSize].

// item is a translated part of a sequence.
type item struct {
	text    string
	crosses bool // it may take a newline
}

// noteNewline records whether the part being read can take a newline.
func (t *translator) noteNewline(takes bool) {
	if takes {
		t.crossings++
	}
}

// join makes a sequence. In a partial pattern, all that follows the end of the window counts as found.
func (t *translator) join(items []item) string {
	var b strings.Builder
	open := 0
	for i, item := range items {
		if b.WriteString(item.text); t.partial && item.crosses && i < len(items)-1 {
			b.WriteString(`(?:\z|`)
			open++
		}
	}
	return b.String() + strings.Repeat(")", open)
}

// lookaround reads the rest of an assertion such as (?=...). In a partial pattern, one that reaches the window's end takes all up to there.
func (t *translator) lookaround(kind string) (string, error) {
	const longestRepeated = 4096 // those within one another would double the pattern each
	crossings, groups := t.crossings, len(t.names)
	branches, err := t.body(noGroup)
	body := strings.Join(branches, "|")
	assertion := "(?" + kind + body + ")"
	switch {
	case !t.partial || t.crossings == crossings:
	case kind[0] == '<' || len(t.names) > groups || len(body) > longestRepeated:
		t.needsWhole = true
	default:
		assertion = `(?:(?>` + body + `)\z|` + assertion + ")"
	}
	return assertion, err
}
