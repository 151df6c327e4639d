package secret

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

// Hide returns text with every secret in it masked, and the passwords and tokens of its URLs.
func (s *Set) Hide(text string) string { return hideInURLs(masked(text, s.find(text))) }

// HideInError returns the same errors as text, with [Set.Hide] applied to each.
func (s *Set) HideInError(err error) error {
	var errs []error
	for _, single := range diag.Split(err) {
		if shown := s.Hide(single.Error()); shown != single.Error() {
			single = errors.New(shown)
		}
		errs = append(errs, single)
	}
	return errors.Join(errs...)
}

// masked joins spans that overlap, so that no end of a secret is left showing.
func masked(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var shown strings.Builder
	done := 0
	for _, found := range spans {
		if found.start >= done {
			shown.WriteString(text[done:found.start] + Mask)
		}
		done = max(done, found.end)
	}
	return shown.String() + text[done:]
}

// formerOf names the keys under which a state reports the value that another has replaced.
var formerOf = map[string]string{"new": "old", "after": "before"}

// HideIn returns a copy of v with [Set.Hide] applied to its keys and values. What a secret replaces is hidden too.
func (s *Set) HideIn(v data.Value) data.Value {
	switch t := v.(type) {
	case string:
		return s.Hide(t)
	case data.Bytes:
		return data.Bytes(s.Hide(string(t)))
	case *data.Map:
		return s.hideInMap(t)
	}
	items, ok := data.Items(v)
	if !ok {
		if s.Holds(v) {
			return Mask
		}
		return v
	}
	hidden := new(data.List)
	for _, item := range items {
		hidden.Append(s.HideIn(item))
	}
	return hidden
}

func (s *Set) hideInMap(m *data.Map) *data.Map {
	hidden := data.MakeMap(m.Len())
	hidden.Ordered = m != nil && m.Ordered
	for key, value := range m.All() {
		shown := key
		if _, ok := textOf(key); ok {
			shown = s.HideIn(key)
		}
		// Keys that differ only in a secret are numbered, so that none replaces another.
		for name, n := data.Str(shown), 2; hidden.Has(shown); n++ {
			shown = fmt.Sprintf("%s (%d)", name, n)
		}
		hidden.Set(shown, s.HideIn(value))
	}
	for present, former := range formerOf {
		if hidden.Has(former) && m.Has(present) {
			hidden.Set(former, s.hideFormer(hidden.Get(former), m.Get(present)))
		}
	}
	return hidden
}

// hideFormer masks the parts of an old value where the present one holds a secret.
func (s *Set) hideFormer(former, present data.Value) data.Value {
	old, wasMap := former.(*data.Map)
	if now, isMap := present.(*data.Map); wasMap && isMap {
		for key, value := range old.All() {
			old.Set(key, s.hideFormer(value, now.Get(key)))
		}
		return old
	}
	if data.Truth(former) {
		eachLeaf(present, false, func(leaf data.Value) {
			if s.Holds(leaf) {
				former = Mask
			}
		})
	}
	return former
}
