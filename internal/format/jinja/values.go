package jinja

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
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
