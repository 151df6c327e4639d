// Package textdiff shows how a text changes.
package textdiff

import (
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"github.com/xssh/xssh/internal/format/textenc"
)

// Unified returns the diff in the form that Salt puts in "changes", or "" if the texts are equal.
// Binary data is described and not shown.
func Unified(before, after string) string {
	if before == after {
		return ""
	}
	switch wasBinary, isBinary := IsBinary(before), IsBinary(after); {
	case wasBinary && isBinary:
		return "Replace binary file"
	case wasBinary:
		return "Replace binary file with text file"
	case isBinary:
		return "Replace text file with binary file"
	}
	before, after, dropped := trim(asUTF8(before), asUTF8(after))
	return renumber(udiff.Unified("", "", before, after), dropped)
}

// IsBinary guesses from the start of a file whether it is something other than text.
func IsBinary(content string) bool {
	const sample = 512
	head := content[:min(len(content), sample)]
	odd := 0
	for _, r := range head {
		switch {
		case r == 0:
			return true
		case r == utf8.RuneError, r < ' ' && !strings.ContainsRune("\n\r\t\b\f\x1b", r):
			odd++
		}
	}
	return odd*10 > len(head)*3
}

// asUTF8 reads what is not UTF-8 as Latin-1, in which every byte is a character.
func asUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return textenc.FromLatin1(text)
}
