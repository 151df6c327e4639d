package jinja

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/diag"
)

// Markup is text that is not to be escaped. Put in a list or map, it becomes plain text.
type Markup string

func plain(v Value) Value {
	if text, ok := v.(Markup); ok {
		return string(text)
	}
	return v
}

func plainItems(items []Value) []Value {
	copied := make([]Value, len(items))
	for i, item := range items {
		copied[i] = plain(item)
	}
	return copied
}

func listOf(items []Value) *data.List { return &data.List{Items: items} }

// Object is a value with members, which a template reads as x.name or x['name'].
// It must be a pointer, so that it can be compared.
type Object interface {
	data.Object
	Member(name string) (Value, bool)
	// Names returns the members, for suggesting one.
	Names() []string
}

// undefined is the value of a name, attribute or item that is not there. Its
// message is put together only if it is used, as most are merely tested.
type undefined struct {
	lenient bool

	format string // if set, the message
	args   []any

	key   Value
	scope *scope // if set, key is a variable
	run   *run
	owner Value
	where expr
}

func (u *undefined) Repr() string { return "Undefined" }

func (r *run) undefinedf(format string, args ...any) Value {
	return &undefined{lenient: r.AllowUndefined, format: format, args: args}
}

func (r *run) missing(owner, key Value, where expr) Value {
	return &undefined{lenient: r.AllowUndefined, key: key, run: r, owner: owner, where: where}
}

func (u *undefined) fail() {
	name, isName := u.key.(string)
	switch {
	case u.format != "":
		failf(u.format, u.args...)
	case u.scope != nil:
		failf("%q is not defined%s", name, diag.Suggest(name, u.run.visibleNames(u.scope)))
	}
	owner, key, kind := cmp.Or(spelling(u.where), typeName(u.owner)), fmt.Sprintf("%q", name), "attribute"
	if !isName {
		key, kind = u.run.repr(u.key), "item"
	}
	known := methodNames(u.owner)
	switch t := u.owner.(type) {
	case *module:
		failf("%s does not export %s%s", t.name, key, diag.Suggest(name, t.Names()))
	case Object:
		kind, known = "member", t.Names()
	case *data.Map:
		kind, known = "key", append(keyNames(t), known...)
	default:
		if owner != typeName(t) {
			owner += ", which is " + typeName(t) + ","
		}
	}
	failf("%s has no %s %s%s", owner, kind, key, diag.Suggest(name, known))
}

// defined returns v, unless it is undefined.
func defined(v Value) Value {
	if u, ok := v.(*undefined); ok {
		u.fail()
	}
	return v
}

// isBlank reports whether v is an undefined that acts as empty. A strict one ends the render.
func isBlank(v Value) bool {
	u, ok := v.(*undefined)
	if ok && !u.lenient {
		u.fail()
	}
	return ok
}

// IsUndefined reports whether v stands for something that is not there.
func IsUndefined(v Value) bool {
	_, ok := v.(*undefined)
	return ok
}

type seriesKind uint8

const (
	generatorKind seriesKind = iota
	rangeKind
	setKind
	keysKind
	valuesKind
	itemsKind
)

// series is one of Python's collections that are neither list nor tuple.
type series struct {
	kind   seriesKind
	items  []Value
	of     *data.Map // what a view shows, or a set's members as keys
	bounds [3]int64  // of a range
}

func (s *series) Repr() string { return data.Repr(listOf(s.all())) }

func (s *series) all() []Value {
	switch s.kind {
	case setKind, keysKind:
		return s.of.Keys()
	case valuesKind, itemsKind:
		items := make([]Value, 0, s.of.Len())
		for key, value := range s.of.All() {
			if s.kind == itemsKind {
				value = data.Tuple{key, value}
			}
			items = append(items, value)
		}
		return items
	}
	return s.items
}

func (s *series) size() int { return len(s.items) + s.of.Len() }

func (s *series) isSet() bool { return s.kind == setKind || s.kind == keysKind || s.kind == itemsKind }

// NewGenerator returns items as Python's generators hold them: always true, and good for one pass.
func NewGenerator(items []Value) Value { return &series{kind: generatorKind, items: items} }

// NewSet returns a set of the items. Unlike Python's, it keeps their order.
func (c *Call) NewSet(items []Value) Value { return c.run.newSet(items) }

func (r *run) newSet(items []Value) *series {
	members := new(data.Map)
	r.makeItems(4 * len(items))
	for _, item := range items {
		members.Set(r.key(item), nil)
	}
	return &series{kind: setKind, of: members}
}

// IsSet reports whether v is a set.
func IsSet(v Value) bool { return isSeries(v, setKind) }

// IsGenerator reports whether v is a generator.
func IsGenerator(v Value) bool { return isSeries(v, generatorKind) }

func isSeries(v Value, kind seriesKind) bool {
	s, ok := v.(*series)
	return ok && s.kind == kind
}

// IsHashable reports whether values of v's type can be keys.
func IsHashable(v Value) bool {
	switch t := v.(type) {
	case *data.List, *data.Map:
		return false
	case *series:
		return !t.isSet()
	}
	return true
}

// IsIterable reports whether a loop can go over v.
func IsIterable(v Value) bool {
	switch v.(type) {
	case string, Markup, data.Bytes, data.Tuple, *data.List, *data.Map, *series, *record:
		return true
	}
	return isBlank(v)
}

// Truth is Python's bool.
func Truth(v Value) bool {
	switch t := v.(type) {
	case bool:
		return t
	case Markup:
		return t != ""
	case *series:
		return t.kind == generatorKind || t.size() > 0
	}
	return !isBlank(v) && data.Truth(v)
}

func typeName(v Value) string {
	switch t := v.(type) {
	case Markup:
		return "text"
	case data.Tuple:
		return "a tuple"
	case *undefined:
		return "undefined"
	case *series:
		return [...]string{"a generator (add |list)", "a range", "a set", "a map's keys", "a map's values", "a map's items"}[t.kind]
	case *macro:
		return "a macro"
	case *Function:
		return "the function " + t.Name
	case *namespace:
		return "a namespace"
	}
	return data.TypeName(v)
}

func (r *run) items(v Value) []Value {
	switch t := plain(v).(type) {
	case *data.List:
		r.spend(len(t.Items) * itemCost)
		return t.Items
	case data.Tuple:
		r.spend(len(t) * itemCost)
		return t
	case *record:
		return t.Tuple
	case *data.Map:
		r.makeItems(t.Len())
		return t.Keys()
	case *series:
		r.makeItems(t.size())
		items := t.all()
		if t.kind == generatorKind {
			t.items = nil
		}
		return items
	case string:
		r.makeItems(utf8.RuneCountInString(t))
		return textItems(strings.Split(t, ""))
	case data.Bytes:
		r.makeItems(len(t))
		items := make([]Value, len(t))
		for i := range items {
			items[i] = int64(t[i])
		}
		return items
	}
	if !isBlank(v) {
		failf("cannot loop over %s", typeName(v))
	}
	return nil
}

func textItems(texts []string) []Value {
	items := make([]Value, len(texts))
	for i, text := range texts {
		items[i] = text
	}
	return items
}

func length(v Value) (int, bool) {
	switch t := plain(v).(type) {
	case string:
		return utf8.RuneCountInString(t), true
	case data.Bytes:
		return len(t), true
	case data.Tuple:
		return len(t), true
	case *data.List:
		return len(t.Items), true
	case *data.Map:
		return t.Len(), true
	case *series:
		return t.size(), t.kind != generatorKind
	case *record:
		return len(t.Tuple), true
	case *loop:
		return int(t.length()), true
	}
	return 0, isBlank(v)
}

func (r *run) key(v Value) Value {
	if !r.canBeKey(v, 0) {
		failf("%s cannot be a key or the member of a set", typeName(v))
	}
	return plain(v)
}

func (r *run) canBeKey(v Value, depth int) bool {
	switch t := v.(type) {
	case string:
		r.spend(len(t) / bytesPerTick)
		return true
	case data.Tuple:
		r.descend(depth)
		r.spend(len(t) * callCost)
		return !slices.ContainsFunc(t, func(item Value) bool { return !r.canBeKey(item, depth+1) })
	}
	return isBlank(v) || IsHashable(v)
}

// namespace holds attributes that a loop can set.
type namespace struct{ scope }

func (n *namespace) Repr() string { return "<Namespace>" }

func (n *namespace) Member(name string) (Value, bool) {
	for i := range n.vars {
		if n.vars[i].name == name {
			return n.vars[i].value, true
		}
	}
	return nil, false
}

func (n *namespace) Names() (names []string) {
	for _, v := range n.vars {
		names = append(names, v.name)
	}
	return names
}
