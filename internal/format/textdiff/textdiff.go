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
	return unified(before, after, largeText)
}

const fileHeader = "--- \n+++ \n"

func unified(before, after string, large int) string {
	fromBefore, fromAfter := decoderOf(before), decoderOf(after)
	var diff strings.Builder
	for r := range regions(before, after, large) {
		hunks, differs := strings.CutPrefix(udiff.Unified("", "", fromBefore(r.before), fromAfter(r.after)), fileHeader)
		if differs && diff.Len() == 0 {
			diff.WriteString(fileHeader)
		}
		diff.WriteString(r.renumber(hunks))
	}
	return diff.String()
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

// decoderOf reads a text that is not UTF-8 as Latin-1, in which every byte is a character.
func decoderOf(text string) func(part string) string {
	if utf8.ValidString(text) {
		return func(part string) string { return part }
	}
	return textenc.FromLatin1
}
