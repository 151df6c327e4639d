// Package secret remembers a run's secrets, so that they can be hidden in
// what is printed. The data itself is never masked.
package secret

import (
	"math/big"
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

// Set is the secrets of one run, or of one host in it. The zero value is empty, and a nil *Set remembers nothing.
type Set struct {
	run *Set // nil in the run's own set

	mu     sync.RWMutex
	values map[string]bool

	// These are used only in the run's set.
	work  memo.Table
	hosts memo.Table
	forms forms
}

// For returns the secrets that were revealed for one host. What is added there is added to the run's too.
// All that a host may come to know is decided by its own set, so that it cannot test a guess at another's.
func (s *Set) For(id string) *Set {
	host, _ := memo.Get(&s.whole().hosts, id, func() (*Set, error) { return &Set{run: s.whole()}, nil })
	return host
}

func (s *Set) whole() *Set {
	if s.run != nil {
		return s.run
	}
	return s
}

// Work holds what revealing secrets took, such as keys and plain texts, so that it is done once a run.
func (s *Set) Work() *memo.Table { return &s.whole().work }

// Empty reports whether no secret is known.
func (s *Set) Empty() bool {
	if s == nil {
		return true
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	return len(s.values) == 0
}

// Add remembers secrets.
func (s *Set) Add(values ...string) {
	if s == nil {
		return
	}
	s.run.Add(values...)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" || s.values[value] {
			continue
		}
		if s.values == nil {
			s.values = map[string]bool{}
		}
		if s.values[value] = true; s.run == nil {
			s.forms.add(value)
		}
	}
}

// AddAll remembers the values in a tree of data, but not its keys, flags or small numbers.
func (s *Set) AddAll(v data.Value) {
	eachLeaf(v, false, func(leaf data.Value) {
		text, _ := textOf(leaf)
		if _, isText := leaf.(string); isText || len(text) >= ShortestInText {
			s.Add(text)
		}
	})
}

// Derive remembers what a template has made of a secret, such as its hash or its words.
// A text that only holds a secret, such as a document, is not taken apart.
func (s *Set) Derive(input, result data.Value) {
	text, _ := textOf(input)
	_, single := textOf(result)
	holds, whole := s.extent(text)
	if !holds || !single && !whole {
		return
	}
	eachLeaf(result, false, func(leaf data.Value) {
		made, _ := textOf(leaf)
		// Of a whole secret, nothing may be left showing.
		if known, all := s.extent(made); len(strings.TrimSpace(made)) >= ShortestInText && (!known || whole && !all) {
			s.Add(made)
		}
	})
}

// extent reports whether a text holds a secret, and whether it holds no other letter or digit.
func (s *Set) extent(text string) (holds, whole bool) {
	found := s.find(text)
	return len(found) > 0, len(found) > 0 && outline(strings.ReplaceAll(masked(text, found), Mask, "")) == ""
}

func (s *Set) has(value string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.values[value]
}

// find returns where a text holds secrets.
func (s *Set) find(text string) []span {
	if s.Empty() {
		return nil
	}
	run := s.whole()
	run.mu.RLock()
	defer run.mu.RUnlock()
	return run.forms.find(text, func(origin string) bool { return s == run || s.has(origin) })
}

// Holds reports whether a text holds a secret, in any of the usual forms, or a number is one. It does not look into a list or a map.
func (s *Set) Holds(v data.Value) bool {
	text, ok := textOf(v)
	switch v.(type) {
	case string, data.Bytes:
		return len(s.find(text)) > 0
	}
	return ok && s != nil && s.has(text)
}

// SpelledOut returns the secrets that stand in v as they are, so that whoever is given v learns nothing new from them.
func (s *Set) SpelledOut(v data.Value) []string {
	if s.Empty() {
		return nil
	}
	var all strings.Builder
	eachLeaf(v, true, func(leaf data.Value) {
		text, _ := textOf(leaf)
		all.WriteString(text + "\x00")
	})
	run := s.whole()
	run.mu.RLock()
	found := run.forms.spelledOut(all.String())
	run.mu.RUnlock()
	slices.Sort(found)
	return slices.DeleteFunc(slices.Compact(found), func(value string) bool { return !s.has(value) })
}

// textOf returns how a value that can be a secret is printed.
func textOf(v data.Value) (string, bool) {
	switch t := v.(type) {
	case string:
		return t, true
	case data.Bytes:
		return string(t), true
	case int64, float64, *big.Int:
		return data.Str(t), true
	}
	return "", false
}

// eachLeaf stops at a value that nests too deep to be sent or printed, as one does that a template has put inside itself.
func eachLeaf(v data.Value, keysToo bool, visit func(data.Value)) {
	const deepest = 200
	var walk func(v data.Value, depth int) bool
	walk = func(v data.Value, depth int) bool {
		items, isList := data.Items(v)
		m, isMap := v.(*data.Map)
		if !isList && !isMap {
			visit(v)
			return true
		}
		for key, value := range m.All() {
			if items = append(items, value); keysToo {
				visit(key)
			}
		}
		return depth < deepest && !slices.ContainsFunc(items, func(item data.Value) bool { return !walk(item, depth+1) })
	}
	walk(v, 0)
}
