// Package shlex quotes and splits words as a POSIX shell does.
package shlex

import (
	"errors"
	"fmt"
	"strings"
)

// Quote returns text as one word of a POSIX shell.
func Quote(text string) string {
	special := func(r rune) bool {
		plain := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
		return !plain && !strings.ContainsRune("_@%+=:,./-", r)
	}
	if text != "" && !strings.ContainsFunc(text, special) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
}

// Split splits text into words as a POSIX shell would, expanding nothing.
// As in Python's shlex, # starts no comment, and within double quotes a
// backslash escapes only a quote or a backslash.
func Split(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			if i++; i == len(text) {
				return nil, errors.New("the command ends in a backslash")
			}
			if quote != 0 && text[i] != '"' && text[i] != '\\' {
				word.WriteByte(c)
			}
			word.WriteByte(text[i])
			inWord = true
		case quote != 0:
			word.WriteByte(c)
		case c == '"' || c == '\'':
			quote, inWord = c, true
		case c != ' ' && c != '\t' && c != '\n' && c != '\r':
			word.WriteByte(c)
			inWord = true
		case inWord:
			words, inWord = append(words, word.String()), false
			word.Reset()
		}
	}
	if quote != 0 {
		return nil, fmt.Errorf("the command has a %c that is never closed", quote)
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}
