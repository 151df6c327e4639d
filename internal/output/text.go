package output

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// isControl reports whether a character could move the cursor, or reorder the text around it.
func isControl(r rune) bool {
	if r < unicode.MaxASCII {
		return r < ' ' && r != '\n' && r != '\t'
	}
	return unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == 0xFFFE || r == 0xFFFF
}

// Printable returns text with its control characters, except newline and tab, made visible.
// So are bytes that are not UTF-8.
func Printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, isControl) {
		return text
	}
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case size == 1 && (r == utf8.RuneError || isControl(r)):
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case isControl(r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}

// OneLine is Printable for text that must stay on its line.
func OneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(Printable(text), "\n", `\n`), "\t", " ")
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

// Count returns a number with its noun, such as "1 host" or "2 hosts".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// splitLines splits at any system's line ends. Empty text has no lines.
func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// hanging returns printable text whose further lines are indented, so that it cannot pose as another host's.
func hanging(text string, indent int) string {
	return strings.ReplaceAll(Printable(strings.ReplaceAll(text, "\r\n", "\n")), "\n", "\n"+spaces(indent))
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// fill joins words into lines of at most width columns, where the words allow it.
func fill(words []string, width int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && Width(lines[last])+1+Width(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// color is the code of one of Salt's colours.
type color string

const (
	red      color = "31"
	green    color = "32"
	cyan     color = "36"
	boldRed  color = "1;31"
	boldGold color = "1;33"
)

// page gathers text for people.
type page struct {
	strings.Builder
	options Options
}

func (p *page) paint(c color, text string) string {
	if !p.options.Color {
		return text
	}
	return "\x1b[0;" + string(c) + "m" + text + "\x1b[0;0m"
}

func (p *page) line(parts ...string) {
	for _, part := range parts {
		p.WriteString(part)
	}
	p.WriteByte('\n')
}
