// Package textedit holds the edits that file states and functions make to a
// text. It touches no file, and its structs are embedded as their arguments.
package textedit

import (
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
)

// Chunks reads an argument that is one text or a list of them. Anything else counts as it prints.
func Chunks(v data.Value) []string {
	items, ok := data.Items(v)
	if !ok {
		items = []data.Value{v}
	}
	chunks := make([]string, len(items))
	for i, item := range items {
		if raw, ok := item.(data.Bytes); ok {
			item = string(raw)
		}
		chunks[i] = data.Str(item)
	}
	return chunks
}

// Terminated returns the lines of all chunks, each ending in one newline. Lines
// end where Python's splitlines says they do, and an empty chunk has none.
func Terminated(chunks ...string) string {
	var out strings.Builder
	for _, rest := range chunks {
		for rest != "" {
			end := strings.IndexAny(rest, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
			if end < 0 {
				end = len(rest)
			}
			out.WriteString(rest[:end])
			out.WriteByte('\n')
			_, width := utf8.DecodeRuneInString(rest[end:])
			if strings.HasPrefix(rest[end:], "\r\n") {
				width = 2
			}
			rest = rest[end+width:]
		}
	}
	return out.String()
}

// Ended returns a text with its last line ended, so that more can follow.
func Ended(text string) string { return text + missingNewline(text) }

func missingNewline(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return ""
	}
	return "\n"
}

// newlineOf returns how a text's first line ends.
func newlineOf(text string) string {
	if first, _, ended := strings.Cut(text, "\n"); ended && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// roomFor returns a size that most edits of a text fit in. A builder that outgrows its room holds the text twice.
func roomFor(text string) int { return len(text) + len(text)/16 }
