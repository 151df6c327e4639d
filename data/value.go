// Package data holds the values that flow through xssh: what YAML loads, what
// templates compute, and what grains, pillar and state results are made of.
//
// They behave as Python's do, because Salt trees depend on it: maps keep their
// order, maps and lists are shared by reference, and 1, 1.0 and true are equal.
package data

import "math/big"

// Value is one of nil, bool, int64, *big.Int (only beyond int64), float64,
// string, Bytes, Tuple, *List and *Map. [From] converts other Go values.
type Value = any

// Bytes is binary data, as opposed to text.
type Bytes string

// Tuple is a fixed sequence. Unlike a list it can be a map key.
type Tuple []Value

// List is a sequence that is shared by reference.
type List struct {
	Items []Value
	// Aggregate marks a list tagged !aggregate, which merges by joining.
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
func Items(v Value) ([]Value, bool) {
	switch v := v.(type) {
	case *List:
		return v.Items, true
	case Tuple:
		return v, true
	}
	return nil, false
}

// Truth reports whether Python would take v as true.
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

// TypeName names the type of v in plain words, for messages.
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
