package pyre

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// literal returns a character as the engine reads it, in or out of brackets.
func literal(r rune) string {
	if isLetter(r) || r >= '0' && r <= '9' || r > 0xFFFF {
		return string(r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}

// members returns what \d, \s or \w stands for, to go in brackets. The engine's own sets differ from Python's.
func members(letter rune, flags Flags) string {
	unicodeSet, asciiSet := `\p{L}\p{N}_`, `a-zA-Z0-9_`
	switch unicode.ToLower(letter) {
	case 'd':
		unicodeSet, asciiSet = `\p{Nd}`, `0-9`
	case 's':
		unicodeSet, asciiSet = `\t-\r\x1c-\x20\x85\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000`, `\t-\r\x20`
	}
	if flags&ASCII != 0 {
		return asciiSet
	}
	return unicodeSet
}

func shorthand(letter rune, flags Flags) string {
	if unicode.IsUpper(letter) {
		return "[^" + members(letter, flags) + "]"
	}
	return "[" + members(letter, flags) + "]"
}

// hasNewline reports whether a shorthand takes in the newline.
func hasNewline(letter rune) bool { return strings.ContainsRune("sDW", letter) }

func wordBoundary(wanted bool, flags Flags) string {
	form := `(?:(?<=W)(?!W)|(?<!W)(?=W))`
	if !wanted {
		form = `(?:(?<=W)(?=W)|(?<!W)(?!W)(?!\A\z))`
	}
	return strings.ReplaceAll(form, "W", shorthand('w', flags))
}

// span returns a range of characters to go in brackets. Case is folded here,
// because the engine's folding differs from Python's and also alters \w.
func span(low, high rune, flags Flags) string {
	var b strings.Builder
	b.WriteString(literal(low))
	if high > low {
		b.WriteString("-" + literal(high))
	}
	if flags&IgnoreCase == 0 {
		return b.String()
	}
	last := rune(unicode.CaseRanges[len(unicode.CaseRanges)-1].Hi)
	if flags&ASCII != 0 {
		last = unicode.MaxASCII
	}
	for r := low; r <= min(high, last); r++ {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if (other < low || other > high) && other <= last {
				b.WriteString(literal(other))
			}
		}
	}
	return b.String()
}

func character(r rune, flags Flags) string {
	if folded := span(r, r, flags); folded != literal(r) {
		return "[" + folded + "]"
	}
	return literal(r)
}

// class reads a set whose opening bracket has been taken, and reports whether it has the newline.
func (s *scanner) class(flags Flags) (translated string, newline bool, err error) {
	negated := s.take("^")
	var listed strings.Builder
	var choices []string // \D, \S and \W, which cannot share brackets with the rest
	for first := true; first || !s.take("]"); first = false {
		low, isShorthand, err := s.classMember()
		if err != nil {
			return "", false, err
		}
		high := low
		if !strings.HasPrefix(s.rest, "-]") && s.take("-") {
			var endsInShorthand bool
			if high, endsInShorthand, err = s.classMember(); err != nil {
				return "", false, err
			}
			if isShorthand || endsInShorthand || high < low {
				return "", false, errors.New("a range in [...] must run from one character to a later one")
			}
		}
		newline = newline || isShorthand && hasNewline(low) || !isShorthand && low <= '\n' && '\n' <= high
		switch {
		case !isShorthand:
			listed.WriteString(span(low, high, flags))
		case unicode.IsUpper(low):
			choices = append(choices, shorthand(low, flags))
		default:
			listed.WriteString(members(low, flags))
		}
	}
	if choices == nil && negated {
		return "[^" + listed.String() + "]", newline != negated, nil
	} else if choices == nil {
		return "[" + listed.String() + "]", newline != negated, nil
	}
	if listed.Len() > 0 {
		choices = append(choices, "["+listed.String()+"]")
	}
	test := "(?="
	if negated {
		test = "(?!"
	}
	return "(?:" + test + strings.Join(choices, "|") + ")" + anyCharacter + ")", newline != negated, nil
}

func (s *scanner) classMember() (r rune, isShorthand bool, err error) {
	if s.rest == "" {
		return 0, false, errors.New("a [ is not closed")
	}
	if !s.take(`\`) {
		return s.next(), false, nil
	}
	if letter := s.run("dDsSwW", 1); letter != "" {
		return rune(letter[0]), true, nil
	}
	r, err = s.escapedCharacter()
	return r, false, err
}
