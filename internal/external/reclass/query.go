package reclass

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// query is $[ [+AllEnvs] [+IgnoreErrors] [exports:PATH] [if TEST [and|or TEST]...] ].
type query struct {
	text       string
	allEnvs    bool
	skipBroken bool
	path       []string // nil asks for a list of names
	tests      []test
}

// test compares an export of another node with a constant, or with a parameter of the asking node.
type test struct {
	either    bool // joined to the tests before it by "or"
	negated   bool
	export    []string
	parameter string
	constant  data.Value
}

func (s *settings) parseQuery(text string) (*query, error) {
	q := &query{text: strings.TrimSpace(text), skipBroken: s.SkipBrokenExport}
	if err := s.parseQueryWords(q, strings.Fields(text)); err != nil {
		return nil, fmt.Errorf("the query %q: %w", q.text, err)
	}
	return q, nil
}

func (s *settings) parseQueryWords(q *query, words []string) error {
	for ; len(words) > 0 && words[0][0] == '+'; words = words[1:] {
		switch strings.ToLower(words[0]) {
		case "+allenvs":
			q.allEnvs = true
		case "+ignoreerrors":
			q.skipBroken = true
		default:
			return fmt.Errorf("there is no option %s", words[0])
		}
	}
	if len(words) == 0 {
		return errors.New("it is empty")
	}
	if !strings.EqualFold(words[0], "if") {
		if q.path = s.splitPath(words[0])[1:]; len(q.path) == 0 {
			return fmt.Errorf("expected exports%sPATH, not %s", s.Delimiter, words[0])
		}
		words = words[1:]
	}
	for ; len(words) > 0; words = words[4:] {
		joint := strings.ToLower(words[0])
		first := len(q.tests) == 0
		if first && joint != "if" || !first && joint != "and" && joint != "or" || len(words) < 4 || words[2] != "==" && words[2] != "!=" {
			return errors.New(`expected "if A == B" or "if A != B", joined by "and" or "or", with spaces between`)
		}
		t := test{either: joint == "or", negated: words[2] == "!="}
		s.readOperand(&t, words[1])
		s.readOperand(&t, words[3])
		if len(t.export) == 0 || t.parameter == "" && t.constant == nil {
			return errors.New("each test must compare one export with a value or with self")
		}
		q.tests = append(q.tests, t)
	}
	return nil
}

func (s *settings) readOperand(t *test, word string) {
	steps := s.splitPath(word)
	switch first := strings.ToLower(steps[0]); first {
	case "exports":
		t.export = steps[1:]
	case "self":
		t.parameter = strings.Join(steps[1:], s.Delimiter)
	case "true", "false":
		t.constant = first == "true"
	default:
		t.constant = word
		if strings.Trim(word, "-.0123456789") != "" {
			return
		}
		if whole, err := strconv.ParseInt(word, 10, 64); err == nil {
			t.constant = whole
		} else if number, err := strconv.ParseFloat(word, 64); err == nil {
			t.constant = number
		}
	}
}
