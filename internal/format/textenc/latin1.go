package textenc

import (
	"strings"
	"unicode/utf8"
)

// FromLatin1 makes each byte a character.
func FromLatin1(bytes string) string {
	if IsASCII(bytes) {
		return bytes
	}
	size := len(bytes)
	for i := range len(bytes) {
		size += int(bytes[i] >> 7) // the upper half takes two bytes
	}
	var out strings.Builder
	out.Grow(size)
	for i := range len(bytes) {
		out.WriteRune(rune(bytes[i]))
	}
	return out.String()
}

// IsASCII reports whether a text is the same in Latin-1 and UTF-8.
func IsASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
