package reclass

import (
	"errors"
	"fmt"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// piece is part of a text: literal text, a reference (whose path has pieces of its own), or a query.
type piece struct {
	text      string
	reference []piece
	steps     []data.Value // of a reference without others in it
	query     *query
}

func (s *settings) hasMarks(text string) bool {
	return strings.Contains(text, s.ReferenceMarks[0]) || strings.Contains(text, s.QueryMarks[0])
}

func (s *settings) parseText(text string, pos diag.Pos) (*value, error) {
	scan := scanner{settings: s, rest: text}
	pieces, err := scan.pieces(false)
	if err != nil {
		return nil, &diag.Error{Pos: pos, Err: err}
	}
	return &value{kind: templateKind, dynamic: true, pos: pos, plain: text, pieces: pieces}, nil
}

type scanner struct {
	*settings
	rest string
}

func (s *scanner) take(prefix string) (ok bool) {
	s.rest, ok = strings.CutPrefix(s.rest, prefix)
	return ok
}

// takeEscape reads an escaped mark, which is text, or a doubled escape before a mark, which leaves the mark alive.
func (s *scanner) takeEscape(marks ...string) (string, bool) {
	after, ok := strings.CutPrefix(s.rest, s.Escape)
	if !ok {
		return "", false
	}
	for _, mark := range marks {
		if strings.HasPrefix(after, s.Escape+mark) {
			s.rest = after[len(s.Escape):]
			return s.Escape, true
		}
		if strings.HasPrefix(after, mark) {
			s.rest = after[len(mark):]
			return mark, true
		}
	}
	return "", false
}

// pieces reads to the end of the text, or of the reference that it is in.
func (s *scanner) pieces(inReference bool) ([]piece, error) {
	opening, closing := s.ReferenceMarks[0], s.ReferenceMarks[1]
	otherMark := s.QueryMarks[0]
	if inReference {
		otherMark = closing
	}
	var pieces []piece
	var text strings.Builder
	flush := func(more ...piece) []piece {
		if text.Len() > 0 {
			pieces = append(pieces, piece{text: text.String()})
			text.Reset()
		}
		return append(pieces, more...)
	}
	for s.rest != "" {
		escaped, isEscape := s.takeEscape(opening, otherMark)
		switch {
		case isEscape:
			text.WriteString(escaped)
		case s.take(opening):
			path, err := s.pieces(true)
			if err != nil {
				return nil, err
			}
			reference := piece{reference: path}
			if len(path) == 1 && path[0].text != "" {
				reference.steps = s.steps(path[0].text)
			}
			pieces = flush(reference)
		case !s.take(otherMark):
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		case !inReference:
			parsed, err := s.query()
			if err != nil {
				return nil, err
			}
			pieces = flush(piece{query: parsed})
		case len(pieces)+text.Len() == 0:
			return nil, errors.New("a reference is empty")
		default:
			return flush(), nil
		}
	}
	if inReference {
		return nil, s.unclosed(s.ReferenceMarks)
	}
	return flush(), nil
}

func (s *scanner) query() (*query, error) {
	var text strings.Builder
	for s.rest != "" {
		if escaped, ok := s.takeEscape(s.QueryMarks[1]); ok {
			text.WriteString(escaped)
		} else if s.take(s.QueryMarks[1]) {
			return s.parseQuery(text.String())
		} else {
			text.WriteByte(s.rest[0])
			s.rest = s.rest[1:]
		}
	}
	return nil, s.unclosed(s.QueryMarks)
}

func (s *scanner) unclosed(marks []string) error {
	return fmt.Errorf("a %s lacks its %s; write %s%[1]s to keep it as text", marks[0], marks[1], s.Escape)
}

// steps returns a path as keys.
func (s *settings) steps(path string) []data.Value {
	return data.From(s.splitPath(path)).(*data.List).Items
}

// splitPath splits at each delimiter that does not follow a backslash.
func (s *settings) splitPath(path string) []string {
	steps := strings.Split(path, s.Delimiter)
	joined := steps[:1]
	for _, step := range steps[1:] {
		if last := &joined[len(joined)-1]; strings.HasSuffix(*last, `\`) {
			*last += s.Delimiter + step
		} else {
			joined = append(joined, step)
		}
	}
	return joined
}
