package docker

import (
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
)

// An object is compared with its declaration without creating another, so that a dry run changes nothing.
// Each setting is reduced to a set of texts, its facts. All declared facts must hold, and any other must be one
// that the engine adds by itself. Where those cannot be told from a setting that is no longer declared, as with
// the daemon's default ulimits, the object gets a label with a digest of what was declared. Podman rewrites most
// settings, and differently in each release, so there the label covers them all.

const (
	recordLabel   = "xssh.settings"
	recordVersion = "1"
)

// rule says how one setting is compared. The zero value compares it exactly, but for the order of a list.
type rule struct {
	facts    func(data.Value) []string
	added    func(fact string) bool // whether the engine may add this by itself
	recorded bool                   // the label covers it
	mutable  bool                   // it can be changed in place, so the label never decides alone
}

func anything(string) bool { return true }

func oneOf(facts ...string) func(string) bool {
	return func(fact string) bool { return slices.Contains(facts, fact) }
}

func startingWith(prefixes ...string) func(string) bool {
	return func(fact string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(fact, prefix) })
	}
}

// plainFacts has a fact for each item of a list and each key of a map, and none for what is empty.
func plainFacts(v data.Value) (facts []string) {
	switch v := v.(type) {
	case *data.List:
		for _, item := range v.Items {
			facts = append(facts, strings.Join(plainFacts(item), " "))
		}
	case *data.Map:
		for key, value := range v.All() {
			switch inner := value.(type) {
			case *data.Map:
				facts = append(facts, prefixed(data.Str(key)+".", plainFacts(inner))...)
			case *data.List:
				facts = append(facts, prefixed(data.Str(key)+"=", inOrder(inner))...)
			default:
				facts = append(facts, prefixed(data.Str(key)+"=", plainFacts(inner))...)
			}
		}
	default:
		if data.Truth(v) {
			facts = append(facts, data.Str(v))
		}
	}
	slices.Sort(facts)
	return facts
}

func prefixed(prefix string, facts []string) []string {
	for i := range facts {
		facts[i] = prefix + facts[i]
	}
	return facts
}

// inOrder is the one fact of a list whose order matters.
func inOrder(v data.Value) []string {
	if !data.Truth(v) || toJSON(v) == `[""]` {
		return nil
	}
	return []string{toJSON(v)}
}

// pairFacts has a fact for each key of a map, even if its value is empty.
func pairFacts(v data.Value) (facts []string) {
	for key, value := range asMap(v).All() {
		if key != recordLabel {
			facts = append(facts, data.Str(key)+"="+strings.Join(plainFacts(value), " "))
		}
	}
	return facts
}

// evenZero is the fact of a number or switch for which zero differs from none.
func evenZero(v data.Value) []string {
	if v == nil {
		return nil
	}
	return []string{data.Str(v)}
}

// rewritten puts each fact in one spelling, and drops those that become empty.
func rewritten(facts func(data.Value) []string, spell func(string) string) func(data.Value) []string {
	return func(v data.Value) (spelt []string) {
		for _, fact := range facts(v) {
			if fact = spell(fact); fact != "" {
				spelt = append(spelt, fact)
			}
		}
		return spelt
	}
}

// comparison compares an object with what is declared of it.
type comparison struct {
	places []string // of the settings, such as Config.Env
	rules  map[string]rule
	podman bool
}

func at(object *data.Map, place string) data.Value {
	value, _ := nested.Get(object, place, ".")
	return value
}

func (c comparison) facts(object *data.Map, place string) []string {
	facts := c.rules[place].facts
	if facts == nil {
		facts = plainFacts
	}
	return slices.Compact(slices.Sorted(slices.Values(facts(at(object, place)))))
}

func (c comparison) digest(want *data.Map, place string) string {
	facts := c.facts(want, place)
	if len(facts) == 0 || !c.podman && !c.rules[place].recorded {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(facts, "\x00"))))
}

// record returns the value of the label for a new object, or "" if it needs none.
func (c comparison) record(want *data.Map) string {
	digests := url.Values{}
	for _, place := range c.places {
		if digest := c.digest(want, place); digest != "" {
			digests.Set(place, digest)
		}
	}
	if len(digests) == 0 && !c.podman {
		return ""
	}
	digests.Set("version", recordVersion)
	return digests.Encode()
}

// differences returns the old and new value of each setting that differs, in the shape of an inspection, and their names.
func (c comparison) differences(have, want *data.Map, label string) (changes *data.Map, names []string) {
	record, _ := url.ParseQuery(label)
	changes = new(data.Map)
	for _, place := range c.places {
		r := c.rules[place]
		hasRecord := record.Get("version") == recordVersion && (c.podman || r.recorded)
		same := !hasRecord || record.Get(place) == c.digest(want, place)
		if same && (!hasRecord || !c.podman || r.mutable) {
			same = r.agree(c.facts(have, place), c.facts(want, place))
		}
		if !same {
			nested.Set(changes, place, ".", oldNew(at(have, place), at(want, place)))
			names = append(names, place[strings.LastIndex(place, ".")+1:])
		}
	}
	return changes, names
}

// agree takes sorted facts.
func (r rule) agree(have, want []string) bool {
	return slices.Equal(want, slices.DeleteFunc(have, func(fact string) bool {
		_, wanted := slices.BinarySearch(want, fact)
		return !wanted && r.added != nil && r.added(fact)
	}))
}
