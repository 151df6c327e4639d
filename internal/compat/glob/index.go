package glob

import (
	"index/suffixarray"
	"slices"
	"strings"
	"unicode/utf8"
)

// Index finds the names that match a pattern without trying each name on each pattern. It is for one goroutine.
type Index struct {
	names    []string
	searches int
	suffixes *suffixarray.Index // of the names, with an edge before and after each
	starts   []int              // of each name's first edge there
}

const (
	edge = "\x00"
	// Making the suffix array costs as much as this many searches without it.
	plainSearches = 16
)

// NewIndex returns an index of names, which must not change afterwards.
func NewIndex(names []string) *Index { return &Index{names: names} }

// Matching returns the names that match, in their order.
func (x *Index) Matching(pattern string) (matches []string) {
	for _, name := range x.candidates(pattern) {
		if Match(pattern, name) {
			matches = append(matches, name)
		}
	}
	return matches
}

// candidates returns the names that hold the rarest of a pattern's literal parts.
func (x *Index) candidates(pattern string) []string {
	if x.searches++; x.searches <= plainSearches {
		return x.names
	}
	if x.suffixes == nil {
		var all []byte
		for _, name := range x.names {
			x.starts, all = append(x.starts, len(all)), append(all, edge+name+edge...)
		}
		x.suffixes = suffixarray.New(all)
	}
	parts := literals(edge + pattern + edge)
	for limit := 4; limit < len(x.names); limit *= 4 {
		for _, part := range parts {
			if offsets := x.suffixes.Lookup([]byte(part), limit); len(offsets) < limit {
				return x.namesAt(offsets)
			}
		}
	}
	return x.names
}

func (x *Index) namesAt(offsets []int) (names []string) {
	slices.Sort(offsets)
	last := -1
	for _, offset := range offsets {
		if next, _ := slices.BinarySearch(x.starts, offset+1); next-1 != last {
			last, names = next-1, append(names, x.names[next-1])
		}
	}
	return names
}

// literals returns the parts of a pattern that every match holds as they are.
func literals(pattern string) (parts []string) {
	for {
		wild := strings.IndexAny(pattern, "*?["+string(utf8.RuneError))
		if wild < 0 {
			wild = len(pattern)
		}
		if wild > 0 {
			parts = append(parts, pattern[:wild])
		}
		if wild == len(pattern) {
			return parts
		}
		pattern, _ = matchOne(pattern[wild:], 0)
	}
}
