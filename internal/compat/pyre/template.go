package pyre

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// template is a parsed replacement.
type template []piece

// piece is literal text and then a group, unless that is noGroup.
type piece struct {
	text  string
	group int
}

const noGroup = -1

func (t template) expand(m *Match) string {
	var b strings.Builder
	for _, p := range t {
		group, _ := m.Group(p.group)
		b.WriteString(p.text)
		b.WriteString(group)
	}
	return b.String()
}

func parseTemplate(replacement string, names []string, bytes bool) (template, error) {
	var t template
	for {
		text, rest, escaped := strings.Cut(replacement, `\`)
		if !escaped {
			return append(t, piece{text, noGroup}), nil
		}
		s := scanner{rest, bytes}
		p, err := s.templateEscape(names)
		if err != nil {
			return nil, fmt.Errorf("invalid replacement text: %w", err)
		}
		t = append(t, piece{text + p.text, p.group})
		replacement = s.rest
	}
}

// templateEscape reads what follows a backslash in a replacement.
func (s *scanner) templateEscape(names []string) (piece, error) {
	if s.rest == "" {
		return piece{}, errors.New("it ends with a backslash")
	}
	if s.take("g<") {
		name, ok := s.until(">")
		if !ok {
			return piece{}, errors.New(`\g< is not closed`)
		}
		n, err := groupNumber(name, names)
		return piece{group: n}, err
	}
	if digits := s.groupDigits(); digits != "" {
		n, err := groupNumber(digits, names)
		return piece{group: n}, err
	}
	if isDigit(s.rest[0]) {
		r, err := s.octal()
		if s.bytes {
			return piece{string([]byte{byte(r)}), noGroup}, err
		}
		return piece{string(r), noGroup}, err
	}
	if i := strings.IndexByte(controlLetters, s.rest[0]); i >= 0 {
		s.next()
		return piece{controlBytes[i : i+1], noGroup}, nil
	}
	if isLetter(rune(s.rest[0])) {
		return piece{}, fmt.Errorf(`\%c is not an escape`, s.rest[0])
	}
	return piece{`\`, noGroup}, nil
}

// groupNumber resolves a group's name or number.
func groupNumber(name string, names []string) (int, error) {
	if n, err := strconv.Atoi(name); err == nil && n >= 0 && n < len(names) {
		return n, nil
	}
	if n := slices.Index(names, name); n > 0 {
		return n, nil
	}
	return 0, fmt.Errorf("there is no group '%s'", name)
}
