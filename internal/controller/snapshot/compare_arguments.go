package snapshot

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/textdiff"
	"github.com/xssh/xssh/internal/format/yamlio"
	"github.com/xssh/xssh/internal/machine/relocate"
	"github.com/xssh/xssh/internal/salt/secret"
)

// counts reports whether a key of a chunk is compared as an argument.
func (s *State) counts(key string) bool {
	switch key {
	case "__id__", "state", "__sls__", "__sls_included_from__", "order": // where it is written, and its place, which is compared apart
		return false
	case "contents", "dataset", "encoded_data": // what they come to is compared
		return !slices.ContainsFunc(s.Parts, func(part Part) bool { return part.inline })
	}
	return true
}

func (c *comparer) compareStates(old, now *State) {
	if !c.sameArguments(old, now) {
		c.report("changed", now, "", c.argumentsDiff(old, now))
	}
	c.compareAllParts(old, now)
}

func (c *comparer) sameArguments(old, now *State) bool {
	for key, value := range now.Low.All() {
		if name := data.Str(key); now.counts(name) || old.counts(name) {
			if former, ok := old.Low.Lookup(key); !ok || !c.same(former, value, !isVariables(name) || now.Parts == nil, 0) {
				return false
			}
		}
	}
	for key := range old.Low.All() {
		if !now.Low.Has(key) && old.counts(data.Str(key)) {
			return false
		}
	}
	return true
}

// same is stricter than Python's ==, for which 1, 1.0 and True are equal, and a map has no order.
func (c *comparer) same(old, now data.Value, inOrder bool, depth int) bool {
	const deepest = 200
	if depth > deepest {
		return false
	}
	switch now := now.(type) {
	case string:
		old, ok := old.(string)
		return ok && (old == now || c.move.Restore(old) == now)
	case *data.Map:
		old, ok := old.(*data.Map)
		if !ok || old.Len() != now.Len() || inOrder && now.Len() > 1 && !slices.EqualFunc(old.Keys(), now.Keys(), data.Equal) {
			return false
		}
		for key, value := range now.All() {
			if former, ok := old.Lookup(key); !ok || !c.same(former, value, inOrder, depth+1) {
				return false
			}
		}
		return true
	}
	if items, ok := data.Items(now); ok {
		former, ok := data.Items(old)
		return ok && slices.EqualFunc(former, items, func(a, b data.Value) bool { return c.same(a, b, inOrder, depth+1) })
	}
	return data.TypeName(old) == data.TypeName(now) && (data.Equal(old, now) || data.Repr(old) == data.Repr(now))
}

// arguments returns what counts of a state, less what goes without saying.
func (s *State) arguments(withFunction bool) *data.Map {
	args := new(data.Map)
	if s == nil {
		return args
	}
	for _, key := range slices.SortedFunc(slices.Values(s.Low.Keys()), func(a, b data.Value) int { return strings.Compare(data.Str(a), data.Str(b)) }) {
		switch name, value := data.Str(key), s.Low.Get(key); {
		case !s.counts(name), name == "fun" && !withFunction, name == "name" && value == s.Low.Get("__id__"), name == "__env__" && value == "base":
		default:
			args.Set(key, value)
		}
	}
	return args
}

// argumentsDiff shows the change from one state to another. Either may be nil.
func (c *comparer) argumentsDiff(old, now *State) string {
	withFunction := old != nil && now != nil && old.Low.Text("fun") != now.Low.Text("fun")
	before, after := relocate.InTexts(old.arguments(withFunction), c.move.Restore).(*data.Map), now.arguments(withFunction)
	if before.Len()+after.Len() == 0 {
		return ""
	}
	secrets := c.env().Secrets
	shownBefore, shownAfter, why := withoutPasswords(secrets.HideIn(before)), withoutPasswords(secrets.HideIn(after)), "<changed; not shown, as it holds a secret>"
	if refusesDiff(old) || refusesDiff(now) {
		shownBefore, shownAfter, why = new(data.Map), new(data.Map), refusedDiff
	}
	diff := textdiff.Unified(asYAML(shownBefore), asYAML(shownAfter))
	if old != nil && now != nil && strings.Contains(diff, secret.Mask) {
		diff = secrets.HideInDiff(diff)
	}
	var lines strings.Builder
	for line := range strings.Lines(hunksOf(diff)) {
		if !strings.HasPrefix(line, "@@") { // the numbers of these lines are in no file
			lines.WriteString(line)
		}
	}
	var unseen []string
	for _, key := range slices.Concat(after.Keys(), before.Keys()) {
		if c.differIn(before, after, key) && !c.differIn(shownBefore.(*data.Map), shownAfter.(*data.Map), key) {
			unseen = append(unseen, data.Str(key))
		}
	}
	if slices.Sort(unseen); unseen != nil {
		lines.WriteString(Quoted(strings.Join(slices.Compact(unseen), ", ") + ": " + why))
	}
	return lines.String()
}

func (c *comparer) differIn(before, after *data.Map, key data.Value) bool {
	return before.Has(key) != after.Has(key) || !c.same(before.Get(key), after.Get(key), true, 0)
}

var passwordNames = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[_.-])(pass|passwd|password|passphrase|secret|token|(private|secret|api)_?key)$`)
})

// withoutPasswords masks, in place, what is named like a password. A run prints no argument, so a tree may not have marked it as a secret.
func withoutPasswords(v data.Value) data.Value {
	m, _ := v.(*data.Map)
	for key, value := range m.All() {
		if _, isFlag := value.(bool); !isFlag && data.Truth(value) && passwordNames().MatchString(data.Str(key)) {
			m.Set(key, secret.Mask)
		} else {
			withoutPasswords(value)
		}
	}
	items, _ := data.Items(v)
	for _, item := range items {
		withoutPasswords(item)
	}
	return v
}

func asYAML(v data.Value) string {
	if m, ok := v.(*data.Map); ok && m.Len() == 0 {
		return ""
	}
	text, err := yamlio.Dump(v, yamlio.Style{Width: -1, AllowUnicode: true, KeepOrder: true})
	if err != nil {
		return data.Repr(v) + "\n"
	}
	return text
}
