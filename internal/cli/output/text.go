package output

import (
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/xssh/xssh/internal/format/printable"
)

// Count returns a number with its noun, such as "1 host" or "2 hosts".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// FirstFew joins items with commas, and only counts those past the most that it may show.
func FirstFew(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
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
	return strings.ReplaceAll(printable.Text(strings.ReplaceAll(text, "\r\n", "\n")), "\n", "\n"+spaces(indent))
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// fill joins words into lines of at most width columns, where the words allow it.
func fill(words []string, width int) []string {
	var lines []string
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && runewidth.StringWidth(lines[last])+1+runewidth.StringWidth(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

// Wrap breaks a paragraph into lines of at most width columns, where its words allow it.
func Wrap(text string, width int) []string { return fill(strings.Fields(text), width) }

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
		p.Grow(len(part) + 1) // it doubles, where writing would add a quarter
		p.WriteString(part)
	}
	p.WriteByte('\n')
}
