// Package data holds the values that the other packages of xssh share: grains,
// pillar, and the arguments and results of functions.
//
// They behave as Python's do, because Salt trees depend on it: maps keep their
// order, maps and lists are shared by reference, and 1, 1.0 and true are equal.
//
// Make values with [NewMap], [NewList] or [From], which convert ordinary Go
// values. Read them with the methods of [Map], with [Items], or by a type
// switch over the types that [Value] lists. Take a [Clone] before changing a
// value that you did not make, since other hosts may share it.
//
// Packages such as encoding/json do not see inside a Map: walk it with [Map.All].
package data

import "math/big"

// Value is one of nil, bool, int64, *big.Int (only beyond int64), float64,
// string, [Bytes], [Tuple], [*List] and [*Map].
//
// A parameter declared as Value must hold one of these, so not an int or a
// []string. One declared as any is converted by [From].
type Value = any

// Object is a value of none of the types that [Value] lists, such as a template's
// macro. [From] and [Clone] pass it on untouched. Its type must be comparable.
type Object interface {
	// Repr returns the text that [Repr] and [Str] print for it.
	Repr() string
}

// Bytes is binary data, as opposed to text.
type Bytes string

// Tuple is a sequence that is never changed. Unlike a list it can be a map key.
// Its items are not converted, so each must be a [Value].
type Tuple []Value

// List is a sequence that is shared by reference. The zero value is an empty list.
type List struct {
	// Items may be read and changed directly. Each must be a Value.
	Items []Value
	// Aggregate marks a list tagged !aggregate in YAML, which Salt's
	// merging strategy of that name joins to another such list.
	Aggregate bool
}

// NewList returns a list of the items, each converted by [From].
func NewList(items ...any) *List {
	l := &List{Items: make([]Value, 0, len(items))}
	l.Append(items...)
	return l
}

// Append adds items, each converted by [From].
func (l *List) Append(items ...any) {
	for _, item := range items {
		l.Items = append(l.Items, From(item))
	}
}

// Items returns the items of a list or tuple, and whether v is one.
// The slice is v's own, not a copy.
func Items(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Truth reports whether Python would take v as true: all is but nil, false,
// zero and what is empty. The text "false" is true.
func Truth(v Value) bool {
	switch v := v.(type) {
	case nil:
		return false
	case bool:
		return v
	case int64:
		return v != 0
	case float64:
		return v != 0
	case string:
		return v != ""
	case Bytes:
		return v != ""
	case Tuple:
		return len(v) > 0
	case *List:
		return len(v.Items) > 0
	case *Map:
		return v.Len() > 0
	}
	return true
}

// TypeName names the type of v in plain words, such as "a list", for messages.
// The words may change between releases.
func TypeName(v Value) string {
	switch v.(type) {
	case nil:
		return "null"
	case bool:
		return "a boolean"
	case int64, *big.Int:
		return "an integer"
	case float64:
		return "a decimal number"
	case string:
		return "text"
	case Bytes:
		return "binary data"
	case Tuple, *List:
		return "a list"
	case *Map:
		return "a map"
	}
	return "a template object"
}
