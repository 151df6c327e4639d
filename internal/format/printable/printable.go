// Package printable makes text from a host safe to show on a terminal, and measures it there.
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

// Shorten returns printable text cut to a number of terminal columns, with "..." where it was cut.
func Shorten(text string, columns int) string {
	const mark = "..."
	if Width(text) <= columns {
		return text
	}
	used := len(mark)
	for i, r := range text {
		if used += runeWidth(r); used > columns {
			text = text[:i]
			break
		}
	}
	return text + mark[:max(0, min(columns, len(mark)))]
}

// Width returns how many terminal columns printable text takes. It may guess too many, for rare scripts.
func Width(text string) int {
	width := 0
	for _, r := range text {
		width += runeWidth(r)
	}
	return width
}

func runeWidth(r rune) int {
	switch {
	case r < 0x300:
		return 1
	case unicode.Is(unicode.Mn, r) && r != 0xFE0F: // that one widens what it follows
		return 0
	case r >= 0x2E80 && r != 0xFE0F, r >= 0x1100 && r < 0x1200, r >= 0x2300 && unicode.Is(unicode.So, r):
		return 2
	}
	return 1
}
