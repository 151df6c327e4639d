package pyre

import (
	"iter"
	"runtime"
	"strings"
)

// The engine needs four bytes for each character, so a long text is searched in pieces where that finds the same.
const pieceSize = 1 << 20

// Left alone, the collector would let the used pieces grow as large as all else in memory.
const collectEvery = 4 * pieceSize

// staysInLine reports whether a pattern is sure to neither match a newline nor tell one from an end of the text.
func staysInLine(pattern string, flags Flags) bool {
	if flags&(DotAll|Verbose) != 0 || flags&Multiline == 0 && strings.ContainsAny(pattern, "^$") ||
		strings.ContainsFunc(pattern, func(r rune) bool { return r < ' ' }) {
		return false
	}
	for i := 0; i < len(pattern); i++ {
		rest := pattern[i:]
		switch {
		case strings.HasPrefix(rest, "[^"):
			return false
		case strings.HasPrefix(rest, "(?") && !strings.ContainsAny(rest[2:min(3, len(rest))], ":=!<P"):
			return false // it may set flags
		case rest[0] == '\\' && len(rest) > 1:
			// With a dash after them, \b and \t may start a range that takes in the newline.
			harmless := strings.Contains(" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~dwS", rest[1:2]) ||
				strings.Contains("bt", rest[1:2]) && !strings.HasPrefix(rest[2:], "-")
			if i++; !harmless {
				return false
			}
		}
	}
	return true
}

// pieces yields runs of whole lines, each with its offset and without the newline that parts it from the next.
func (r *Regexp) pieces(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for r.pieceSize > 0 && len(text)-start > r.pieceSize {
			more := strings.IndexByte(text[start+r.pieceSize:], '\n')
			if more < 0 {
				break
			}
			end := start + r.pieceSize + more
			if !yield(start, text[start:end]) {
				return
			}
			if start/collectEvery != (end+1)/collectEvery {
				runtime.GC()
			}
			start = end + 1
		}
		yield(start, text[start:])
	}
}

// moveInto makes a match in a piece one in the whole text.
func (m *Match) moveInto(text string, offset int) *Match {
	for n, span := range m.spans {
		if span[0] >= 0 {
			m.spans[n] = [2]int{span[0] + offset, span[1] + offset}
		}
	}
	m.text, m.Start, m.End = text, m.Start+offset, m.End+offset
	return m
}
