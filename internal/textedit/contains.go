package textedit

import "strings"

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
