package pyre

import (
	"slices"
	"sync"
	"unicode/utf8"
)

// subject is a text, and a part of it as the characters that the engine works on.
type subject struct {
	text       string
	bytes      bool // each byte is a character
	start, end int
	runes      []rune
	offsets    []int // of each rune and of the end; empty when each rune is one byte
}

// A byte that is not UTF-8 becomes a surrogate, as in Python, so that it equals only itself.
const strayBase = 0xDC00

// Without these, searching a file line by line would leave garbage four times its size.
var subjects = sync.Pool{New: func() any { return new(subject) }}

func borrowSubject(text string, bytes bool) *subject {
	s := subjects.Get().(*subject)
	s.text, s.bytes = text, bytes
	return s
}

func (s *subject) release() {
	if s.text = ""; cap(s.runes) <= 2*windowSize {
		subjects.Put(s)
	}
}

func (s *subject) count(part string) int {
	if s.bytes {
		return len(part)
	}
	return utf8.RuneCountInString(part)
}

// load takes in a part of the text.
func (s *subject) load(start, end int) {
	count := s.count(s.text[start:end])
	s.start, s.end, s.runes, s.offsets = start, end, slices.Grow(s.runes[:0], count), s.offsets[:0]
	wide := count != end-start
	if wide {
		s.offsets = slices.Grow(s.offsets, count+1)
	}
	for in := (scanner{s.text[start:end], s.bytes}); in.rest != ""; {
		if wide {
			s.offsets = append(s.offsets, end-len(in.rest))
		}
		s.runes = append(s.runes, in.next())
	}
	if wide {
		s.offsets = append(s.offsets, end)
	}
}

// offset returns where in the text a character of the part is.
func (s *subject) offset(index int) int {
	if len(s.offsets) == 0 {
		return s.start + index
	}
	return s.offsets[index]
}

// index is the reverse of offset.
func (s *subject) index(offset int) int { return s.count(s.text[s.start:offset]) }
