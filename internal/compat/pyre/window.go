package pyre

import "strings"

// The engine needs four bytes for each character, so a long text is searched through a window of whole lines.
// What is searched for there is a partial pattern: one that succeeds as soon as it has reached the window's end.
// Such a match says only that the window was too small, and any other is the one that the whole text would give.
const windowSize = 256 << 10

// each visits at most count matches: all for 0, and none for less.
func (r *Regexp) each(text string, count int, visit func(*Match) error) error {
	s := borrowSubject(text, r.bytes)
	defer s.release()
	// After an empty match, the next may start at the same place but must not end there.
	from, afterEmpty := 0, false
	for size := r.windowSize; count >= 0; {
		p := r.look(s, from, size)
		for at := s.index(from); ; {
			next := p.anywhere
			if afterEmpty {
				next = p.advancing
			}
			m, err := r.find(next, s, at)
			last := s.end == len(text)
			if err != nil || m == nil && last {
				return err
			}
			if !last && (m == nil || m.End == s.end) {
				resume := s.end
				if m != nil {
					resume = m.Start
				}
				from, afterEmpty, size = resume, afterEmpty && resume == from, max(r.windowSize, 4*(s.end-resume))
				break
			}
			if err := visit(m); err != nil || count == 1 {
				return err
			}
			from, at, afterEmpty, count = m.End, m.endRune, m.Start == m.End, max(count-1, 0)
		}
	}
	return nil
}

// look moves the window to hold at least size bytes from an offset on, and returns what to search it with.
func (r *Regexp) look(s *subject, from, size int) *programs {
	// It starts with the newline before, so that no line is taken for the start of the text.
	start := max(0, strings.LastIndexByte(s.text[:from], '\n'))
	if size < len(s.text)-from && r.partial() != nil {
		more := strings.IndexByte(s.text[from+size:], '\n')
		if end := from + size + more + 1; more >= 0 && end < len(s.text) {
			s.load(start, end)
			return r.partial()
		}
	}
	s.load(start, len(s.text))
	return r.exact
}
