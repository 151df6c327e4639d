package pyre

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// scanner reads the pieces that patterns and replacements have in common.
type scanner struct {
	rest  string
	bytes bool // each byte is a character
}

const controlLetters, controlBytes = `abfnrtv\`, "\a\b\f\n\r\t\v\\"

const decimalDigits, octalDigits = "0123456789", "01234567"

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(r rune) bool { return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' }

func (s *scanner) next() rune {
	if s.rest != "" && (s.bytes || s.rest[0] < utf8.RuneSelf) {
		r := rune(s.rest[0])
		s.rest = s.rest[1:]
		return r
	}
	r, size := utf8.DecodeRuneInString(s.rest)
	if r == utf8.RuneError && size == 1 {
		r = strayBase + rune(s.rest[0])
	}
	s.rest = s.rest[size:]
	return r
}

func (s *scanner) take(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// until reads up to a terminator, and drops that.
func (s *scanner) until(terminator string) (text string, found bool) {
	text, s.rest, found = strings.Cut(s.rest, terminator)
	return text, found
}

// run reads up to limit bytes that are in set.
func (s *scanner) run(set string, limit int) string {
	n := 0
	for n < min(limit, len(s.rest)) && strings.IndexByte(set, s.rest[n]) >= 0 {
		n++
	}
	text := s.rest[:n]
	s.rest = s.rest[n:]
	return text
}

// groupDigits reads the digits after a backslash if they name a group: \0 and \123 are octal instead.
func (s *scanner) groupDigits() string {
	ahead := *s
	if digits := ahead.run(octalDigits, 3); len(digits) == 3 || strings.HasPrefix(digits, "0") {
		return ""
	}
	return s.run(decimalDigits, 2)
}

func (s *scanner) octal() (rune, error) {
	n, err := strconv.ParseUint(s.run(octalDigits, 3), 8, 8)
	if err != nil {
		return 0, errors.New(`an octal escape must be from \0 to \377`)
	}
	return rune(n), nil
}

// escapedCharacter reads what follows a backslash when it stands for one character.
func (s *scanner) escapedCharacter() (rune, error) {
	if s.rest == "" {
		return 0, errors.New("it ends with a backslash")
	}
	if isDigit(s.rest[0]) {
		return s.octal()
	}
	r := s.next()
	if i := strings.IndexRune(controlLetters, r); i >= 0 {
		return rune(controlBytes[i]), nil
	}
	if i := strings.IndexRune("xuU", r); i >= 0 {
		width := 2 << i
		digits := s.run(decimalDigits+"abcdefABCDEF", width)
		n, _ := strconv.ParseUint(digits, 16, 32)
		if len(digits) < width || n > unicode.MaxRune {
			return 0, fmt.Errorf(`\%c needs the %d hexadecimal digits of a character`, r, width)
		}
		return rune(n), nil
	}
	if r == 'N' {
		return 0, errors.New(`\N{NAME} is not supported; write the character itself`)
	}
	if isLetter(r) {
		return 0, fmt.Errorf(`\%c is not an escape`, r)
	}
	return r, nil
}
