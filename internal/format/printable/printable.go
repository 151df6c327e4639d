// Package printable makes text from a host safe to show on a terminal.
package printable

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// IsControl reports whether a character could move the cursor, or reorder the text around it.
func IsControl(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}

// Text returns text with its control characters, except newline and tab, made visible.
// So are bytes that are not UTF-8.
func Text(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, IsControl) {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || IsControl(r)):
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case IsControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

// Line is Text for text that must stay on its line.
func Line(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Text(text), "\n", `\n`), "\t", " ")
}
