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
	var out strings.Builder
	for i := range len(bytes) {
		out.WriteRune(rune(bytes[i]))
	}
	return out.String()
}

// ToLatin1 is the reverse of [FromLatin1].
func ToLatin1(wide string) string {
	if IsASCII(wide) {
		return wide
	}
	out := make([]byte, 0, len(wide))
	for _, r := range wide {
		out = append(out, byte(r))
	}
	return string(out)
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
