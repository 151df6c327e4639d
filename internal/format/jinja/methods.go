package jinja

import (
	"maps"
	"slices"
	"sync"

	"github.com/xssh/xssh/data"
)

type methodTables struct{ text, bytes, list, tuple, dict, set, number map[string]Func }

var (
	methods     methodTables
	methodsOnce sync.Once
)

func methodsOf(v Value) map[string]Func {
	methodsOnce.Do(func() {
		methods = methodTables{textMethods(), bytesMethods(), listMethods(), tupleMethods(), mapMethods(), setMethods(), numberMethods()}
	})
	switch v.(type) {
	case *data.Map:
		return methods.dict
	case string, Markup:
		return methods.text
	case *data.List:
		return methods.list
	case data.Tuple:
		return methods.tuple
	case data.Bytes:
		return methods.bytes
	}
	switch {
	case IsSet(v):
		return methods.set
	case isSeries(v, rangeKind):
		return methods.tuple
	case isNumber(v):
		return methods.number
	}
	return nil
}

func methodOf(v Value, name string) Func { return methodsOf(v)[name] }
func methodNames(v Value) []string       { return slices.Collect(maps.Keys(methodsOf(v))) }

// method makes a Func of a method of T, with its parameters as [Call.Bind] takes them.
func method[T any](body func(*Call, T) Value, required int, names ...string) Func {
	return func(c *Call) Value {
		c.Bind(required, names...)
		return body(c, c.Input.(T))
	}
}

// mutator is method, for one that returns nothing.
func mutator[T any](body func(*Call, T), required int, names ...string) Func {
	return method(func(c *Call, owner T) Value {
		body(c, owner)
		return nil
	}, required, names...)
}
