// Package glob matches text and paths as Python's fnmatch and glob do. In path.Match, * stops at a slash and [!a] is no negation.
package glob

import (
	"strings"
	"unicode/utf8"
)

// IsPattern reports whether text has any of * ? [.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?[") }

// Match reports whether the whole text matches the pattern. It is
// case-sensitive, * crosses slashes, and a backslash is an ordinary character.
func Match(pattern, text string) bool {
	var afterStar, starText string
	starred := false
	for text != "" {
		if rest, ok := strings.CutPrefix(pattern, "*"); ok {
			pattern, afterStar, starText, starred = rest, rest, text, true
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		if rest, ok := matchOne(pattern, r); ok {
			pattern, text = rest, text[size:]
			continue
		}
		if !starred {
			return false
		}
		// Only the last star ever needs to take more.
		_, size = utf8.DecodeRuneInString(starText)
		starText = starText[size:]
		pattern, text = afterStar, starText
	}
	return strings.Trim(pattern, "*") == ""
}

// matchOne matches one character against the start of pattern.
func matchOne(pattern string, r rune) (rest string, ok bool) {
	first, size := utf8.DecodeRuneInString(pattern)
	if size == 0 {
		return "", false
	}
	rest = pattern[size:]
	if first == '[' {
		// A ] right after the opening is a member, and an unclosed [ is itself.
		body, negated := strings.CutPrefix(rest, "!")
		if end := strings.IndexByte(body[min(1, len(body)):], ']') + 1; end > 0 {
			return body[end+1:], inSet([]rune(body[:end]), r) != negated
		}
	}
	return rest, first == '?' || first == r
}

func inSet(set []rune, r rune) bool {
	for i := 0; i < len(set); i++ {
		low, high := set[i], set[i]
		if i+2 < len(set) && set[i+1] == '-' {
			high = set[i+2]
			i += 2
		}
		if low <= r && r <= high {
			return true
		}
	}
	return false
}
