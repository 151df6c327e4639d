package textedit

import (
	"slices"
	"strings"
)

const space = " \t\n\r\v\f"

// HasLines reports whether a run of whole lines in text has the words of chunk, however they are spaced.
func HasLines(text, chunk string) bool {
	words := strings.FieldsFunc(chunk, func(r rune) bool { return strings.ContainsRune(space, r) })
	for more := true; more; _, text, more = strings.Cut(text, "\n") {
		if startsWithWords(text, words) {
			return true
		}
	}
	return false
}

func startsWithWords(text string, words []string) bool {
	for _, word := range words {
		var ok bool
		if text, ok = strings.CutPrefix(strings.TrimLeft(text, space), word); !ok {
			return false
		}
	}
	rest, _, _ := strings.Cut(text, "\n")
	return strings.Trim(rest, space) == ""
}

// Enable returns a list of entries with one in force: as it was, uncommented, or added at the end.
func Enable(text, entry string) string {
	lines := strings.Split(text, "\n")
	is := func(line string) bool { return slices.Equal(strings.Fields(line), strings.Fields(entry)) }
	if slices.ContainsFunc(lines, is) {
		return text
	}
	for i, line := range lines {
		if is(strings.TrimLeft(line, "# \t")) {
			lines[i] = entry
			return strings.Join(lines, "\n")
		}
	}
	return Ended(text) + entry + "\n"
}
