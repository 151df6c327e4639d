package jinja

import (
	"slices"
	"strings"
	"unicode"
)

// Wrapper breaks a paragraph into lines where Python's textwrap does.
type Wrapper struct {
	Width                    int // at least 1
	BreakWords, BreakHyphens bool
}

// Wrap returns the lines.
func (w Wrapper) Wrap(text string) (lines []string) {
	isGap := func(chunk []rune) bool { return trimLeftSpace(string(chunk)) == "" }
	for chunks := w.chunks([]rune(text)); len(chunks) > 0; {
		if len(lines) > 0 && isGap(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.Width
		for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
			line, room = append(line, chunks[0]), room-len(chunks[0])
		}
		switch tooLong := len(chunks) > 0 && len(chunks[0]) > w.Width; {
		case tooLong && w.BreakWords:
			head := chunks[0][:room]
			if before, _, found := cutLast(string(head), "-"); found && w.BreakHyphens && strings.Trim(before, "-") != "" {
				head = head[:width(before)+1]
			}
			line, chunks[0] = append(line, head), chunks[0][len(head):]
		case tooLong && len(line) == 0:
			line, chunks = chunks[:1], chunks[1:]
		}
		if len(line) > 0 && isGap(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// chunks splits a text at each place where a line may break.
func (w Wrapper) chunks(text []rune) (chunks [][]rune) {
	is := func(i int, test func(rune) bool) bool { return i >= 0 && i < len(text) && test(text[i]) }
	gap := func(r rune) bool { return strings.ContainsRune("\t\n\v\f\r ", r) }
	hyphen := func(r rune) bool { return r == '-' }
	letter := func(r rune) bool { return r == '_' || unicode.IsLetter(r) }
	endsWord := func(r rune) bool { return isWordRune(r) || strings.ContainsRune(`!"'&.,?`, r) }
	start, dashEnd := 0, -1
	for i := 1; i <= len(text); i++ {
		breaks := i == len(text) || gap(text[i-1]) != gap(text[i]) || i == dashEnd
		if w.BreakHyphens && is(i-1, hyphen) && is(i-2, letter) {
			before := is(i-3, letter) || is(i-3, hyphen) && is(i-4, letter)
			breaks = breaks || before && is(i, letter) && (is(i+1, letter) || is(i+1, hyphen) && is(i+2, letter))
		}
		if w.BreakHyphens && is(i-1, endsWord) && is(i, hyphen) && is(i+1, hyphen) {
			end := i
			for is(end, hyphen) {
				end++
			}
			if is(end, isWordRune) {
				breaks, dashEnd = true, end
			}
		}
		if breaks {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// ExpandTabs replaces each tab by the spaces up to the next multiple of size columns.
func ExpandTabs(text string, size int) string {
	var b strings.Builder
	column := 0
	for _, r := range text {
		if r != '\t' {
			b.WriteRune(r)
			if column++; r == '\n' || r == '\r' {
				column = 0
			}
		} else if size > 0 {
			b.WriteString(strings.Repeat(" ", size-column%size))
			column = 0
		}
	}
	return b.String()
}
