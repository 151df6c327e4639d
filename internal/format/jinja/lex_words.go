package jinja

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// word takes one name, literal or operator.
func (l *lexer) word() {
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	size := 1
	switch {
	case first >= '0' && first <= '9':
		size = l.number()
	case first == '_' || unicode.IsLetter(first):
		size = len(rest) - len(strings.TrimLeftFunc(rest, isNameRune))
		l.emit(tokenName, rest[:size])
	case first == '\'' || first == '"':
		for ; size < len(rest) && rest[size] != rest[0]; size++ {
			if rest[size] == '\\' {
				size++
			}
		}
		if size >= len(rest) {
			failAt(l.line, "this string has no closing %c", first)
		}
		l.emit(tokenString, l.unescape(strings.ReplaceAll(rest[1:size], "\n", l.Newline)))
		size++
	default:
		switch rest[:min(2, len(rest))] {
		case "//", "**", "==", "!=", ">=", "<=":
			size = 2
		default:
			if !strings.ContainsRune("+-/*%~[](){}><=.:|,;", first) {
				failAt(l.line, "unexpected %q", string(first))
			}
		}
		l.emit(tokenOperator, rest[:size])
	}
	l.moveTo(l.pos + size)
}

func isNameRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// digitsEnd returns the end of the digits at from, which single underscores may separate.
func digitsEnd(s string, from int, digits string) int {
	isDigit := func(i int) bool { return i < len(s) && strings.IndexByte(digits, s[i]) >= 0 }
	end := from
	for isDigit(end) || end > from && isDigit(end+1) && s[end] == '_' {
		end++
	}
	return end
}

const decimalDigits = "0123456789"

func (l *lexer) number() int {
	rest := l.rest()
	whole := digitsEnd(rest, 0, decimalDigits)
	end := whole
	// After a dot, as in rows.0.1, digits are an index.
	if !strings.HasSuffix(l.source[:l.pos], ".") {
		end = fractionEnd(rest, whole)
	}
	var value Value
	if end > whole {
		value, _ = strconv.ParseFloat(strings.ReplaceAll(rest[:end], "_", ""), 64) // too large is infinity
	} else {
		if rest[0] == '0' && len(rest) > 2 && strings.ContainsRune("xXoObB", rune(rest[1])) {
			end = digitsEnd(rest, 2, decimalDigits+"abcdefABCDEF_")
		}
		var ok bool
		if value, ok = ParseInt(rest[:end], 0); !ok {
			failAt(l.line, "%.40s is not a number: put it in quotes if it is meant as text", rest[:end])
		}
	}
	l.tokens = append(l.tokens, token{kind: tokenNumber, line: l.line, text: rest[:end], value: value})
	return end
}

// fractionEnd returns the end of the decimals and exponent that start at end, if any.
func fractionEnd(s string, end int) int {
	if strings.HasPrefix(s[end:], ".") {
		if next := digitsEnd(s, end+1, decimalDigits); next > end+1 {
			end = next
		}
	}
	if end+1 < len(s) && (s[end] == 'e' || s[end] == 'E') {
		from := end + 1
		if s[from] == '+' || s[from] == '-' {
			from++
		}
		if next := digitsEnd(s, from, decimalDigits); next > from {
			end = next
		}
	}
	return end
}

// unescape reads Python's escapes. An unknown one, such as \d, stays as it is.
func (l *lexer) unescape(s string) string {
	var b strings.Builder
	for {
		before, after, found := strings.Cut(s, `\`)
		b.WriteString(before)
		if !found || after == "" {
			return b.String()
		}
		c := after[0]
		s = after[1:]
		if i := strings.IndexByte(`abfnrtv\'"`, c); i >= 0 {
			b.WriteByte("\a\b\f\n\r\t\v\\'\""[i])
			continue
		}
		switch {
		case c == '\n':
		case c >= '0' && c <= '7':
			size := min(3, len(after)-len(strings.TrimLeft(after, "01234567")))
			code, _ := strconv.ParseUint(after[:size], 8, 16)
			b.WriteRune(rune(code))
			s = after[size:]
		case c == 'x' || c == 'u' || c == 'U':
			size := 2 << strings.IndexByte("xuU", c)
			code, err := strconv.ParseUint(s[:min(size, len(s))], 16, 32)
			if err != nil || len(s) < size || code > unicode.MaxRune {
				failAt(l.line, `\%c in a string needs %d hexadecimal digits: write \\ for a backslash`, c, size)
			}
			b.WriteRune(rune(code))
			s = s[size:]
		case c == 'N':
			failAt(l.line, `\N in a string is not supported: write \\ for a backslash, or \u and a character's code`)
		default:
			b.WriteByte('\\')
			s = after
		}
	}
}
