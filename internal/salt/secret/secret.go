// Package secret remembers decrypted values, so that they can be
// hidden in what is printed. The data itself is never masked.
package secret

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
)

// Mask is printed in place of a secret.
const Mask = "<hidden>"

// ShortestInText is the length below which secrets are hidden only as whole values: hiding every "1" would leave nothing readable.
const ShortestInText = 4

// Set is the secrets of one run. The zero value is empty, and a nil *Set remembers nothing.
type Set struct {
	// Work holds what revealing them took, such as keys and plain texts, so that it is done once a run.
	Work memo.Table

	mu       sync.Mutex
	values   map[string]bool
	replacer *strings.Replacer
}

// Add remembers a secret, and each of its lines, since a diff shows them apart.
func (s *Set) Add(value string) {
	if s == nil || value == "" {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.values[value] {
		return
	}
	if s.values == nil {
		s.values = map[string]bool{}
	}
	s.values[value], s.replacer = true, nil
	for line := range strings.Lines(value) {
		if line = strings.TrimSpace(line); len(line) >= ShortestInText {
			s.values[line] = true
		}
	}
}

// Hide returns text with every secret in it masked.
func (s *Set) Hide(text string) string {
	if s == nil {
		return text
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.values) == 0 {
		return text
	}
	if s.values[text] {
		return Mask
	}
	if s.replacer == nil {
		var pairs []string
		longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
		for _, value := range slices.SortedFunc(maps.Keys(s.values), longestFirst) {
			if len(value) >= ShortestInText {
				pairs = append(pairs, value, Mask)
			}
		}
		s.replacer = strings.NewReplacer(pairs...)
	}
	return s.replacer.Replace(text)
}

// HideIn returns a copy of v with every secret in its values masked.
func (s *Set) HideIn(v data.Value) data.Value {
	switch t := v.(type) {
	case string:
		return s.Hide(t)
	case data.Bytes:
		return data.Bytes(s.Hide(string(t)))
	case int64, float64:
		if text := data.Str(t); len(text) >= ShortestInText && s.Hide(text) == Mask {
			return Mask
		}
	case *data.Map:
		hidden := t.Copy()
		for key, value := range t.All() {
			hidden.Set(key, s.HideIn(value))
		}
		return hidden
	}
	items, ok := data.Items(v)
	if !ok {
		return v
	}
	hidden := new(data.List)
	for _, item := range items {
		hidden.Append(s.HideIn(item))
	}
	return hidden
}
