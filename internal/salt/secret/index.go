package secret

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// index finds any of many texts in one pass, and takes further ones without being built again.
type index struct {
	secrets map[string][]string // those that each text stands for
	lengths map[string][]int    // by the first ShortestInText bytes
	starts  *[1 << 16]bool      // by a hash of those bytes, which spares most places a look into the map
	longest int
	sorted  func() []string // the texts, once they are asked for
}

func hashOfStart(text string) uint16 {
	return uint16((uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 16)
}

func (x *index) add(text, secret string) {
	if len(text) < ShortestInText {
		return
	}
	if x.secrets == nil {
		x.secrets, x.lengths, x.starts = map[string][]string{}, map[string][]int{}, new([1 << 16]bool)
	}
	if start := text[:ShortestInText]; !slices.Contains(x.lengths[start], len(text)) {
		x.lengths[start] = append(x.lengths[start], len(text))
	}
	x.secrets[text], x.starts[hashOfStart(text)], x.longest = append(x.secrets[text], secret), true, max(x.longest, len(text))
	x.sorted = sync.OnceValue(func() []string { return slices.Sorted(maps.Keys(x.secrets)) })
}

func (x *index) find(text string, counts func(secret string) bool) (spans []span) {
	for i := 0; x.starts != nil && i+ShortestInText <= len(text); i++ {
		if !x.starts[hashOfStart(text[i:])] {
			continue
		}
		for _, length := range x.lengths[text[i:i+ShortestInText]] {
			if end := i + length; end <= len(text) && slices.ContainsFunc(x.secrets[text[i:end]], counts) {
				spans = append(spans, span{i, end})
			}
		}
	}
	return spans
}

// begun returns the first place from which the rest of a text is the start, but not the whole, of one in the index.
func (x *index) begun(text string) (at int, ok bool) {
	for i := max(0, len(text)-x.longest); i+ShortestInText <= len(text); i++ {
		rest := text[i:]
		if x.lengths[rest[:ShortestInText]] == nil {
			continue
		}
		known := x.sorted()
		next, whole := slices.BinarySearch(known, rest)
		if whole {
			next++
		}
		if next < len(known) && strings.HasPrefix(known[next], rest) {
			return i, true
		}
	}
	return 0, false
}
