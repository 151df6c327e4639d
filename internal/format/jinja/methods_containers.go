package jinja

import (
	"maps"
	"slices"

	"github.com/xssh/xssh/data"
)

func tupleMethods() map[string]Func {
	return map[string]Func{
		"count": method(func(c *Call, owner Value) Value {
			count := int64(0)
			for _, item := range c.Items(owner) {
				if c.Equal(item, c.Args[0]) {
					count++
				}
			}
			return count
		}, 1, "value"),
		"index": method(func(c *Call, owner Value) Value {
			items := c.Items(owner)
			start, count, _ := span(len(items), [3]Value{c.Arg(1, nil), c.Arg(2, nil)})
			return int64(start + c.locate(items[start:start+count]))
		}, 1, "value", "start", "stop"),
	}
}

// locate returns the place of the first argument, which must be there.
func (c *Call) locate(items []Value) int {
	i := c.run.indexOf(items, c.Args[0])
	if i < 0 {
		c.Failf("the value is not in the list")
	}
	return i
}

func listMethods() map[string]Func {
	table := map[string]Func{
		"append":  mutator(func(c *Call, l *data.List) { l.Items = c.Append(l.Items, c.Arg(0, nil)) }, 1, "object"),
		"extend":  mutator(func(c *Call, l *data.List) { l.Items = c.Append(l.Items, c.Items(c.Args[0])...) }, 1, "iterable"),
		"clear":   mutator(func(_ *Call, l *data.List) { l.Items = nil }, 0),
		"reverse": mutator(func(c *Call, l *data.List) { slices.Reverse(c.Items(l)) }, 0),
		"remove":  mutator(func(c *Call, l *data.List) { c.removeAt(l, c.locate(l.Items)) }, 1, "value"),
		"copy":    method(func(c *Call, l *data.List) Value { return listOf(c.Append(nil, l.Items...)) }, 0),
		"insert": mutator(func(c *Call, l *data.List) {
			at, _, _ := span(len(l.Items), [3]Value{int64(c.Int(c.Args[0]))})
			l.Items = c.Append(l.Items, nil)
			c.run.spend((len(l.Items) - at) * bytesPerItem / bytesPerTick)
			copy(l.Items[at+1:], l.Items[at:])
			l.Items[at] = c.Arg(1, nil)
		}, 2, "index", "object"),
		"pop": method(func(c *Call, l *data.List) Value {
			at, ok := position(c.IntArg(0, -1), len(l.Items))
			if !ok {
				c.Failf("a list of %d has no item %d", len(l.Items), c.IntArg(0, -1))
			}
			return c.removeAt(l, at)
		}, 0, "index"),
		"sort": mutator(func(c *Call, l *data.List) {
			var key func(Value) Value
			if callee := c.Arg(0, nil); callee != nil {
				key = func(item Value) Value { return c.Invoke(callee, []Value{item}, nil) }
			}
			l.Items = c.Sorted(slices.Clone(l.Items), key, c.Flag(1, false))
		}, 0, "key", "reverse"),
	}
	maps.Copy(table, tupleMethods())
	return table
}

func (c *Call) removeAt(l *data.List, at int) Value {
	item := l.Items[at]
	c.run.spend((len(l.Items) - at) * bytesPerItem / bytesPerTick)
	l.Items = slices.Delete(l.Items, at, at+1)
	return item
}

func mapMethods() map[string]Func {
	view := func(kind seriesKind) Func {
		return method(func(_ *Call, m *data.Map) Value { return &series{kind: kind, of: m} }, 0)
	}
	return map[string]Func{
		"keys": view(keysKind), "values": view(valuesKind), "items": view(itemsKind),
		"get": method(func(c *Call, m *data.Map) Value {
			if value, ok := m.Lookup(c.Key(c.Args[0])); ok {
				return value
			}
			return c.Arg(1, nil)
		}, 1, "key", "default"),
		"setdefault": method(func(c *Call, m *data.Map) Value {
			key := c.Key(c.Args[0])
			if !m.Has(key) {
				c.Store(m, key, c.Arg(1, nil))
			}
			return m.Get(key)
		}, 1, "key", "default"),
		"pop": method(func(c *Call, m *data.Map) Value {
			key := c.Key(c.Args[0])
			if !m.Has(key) {
				if !c.Given(1) {
					defined(c.run.missing(m, key, nil))
				}
				return c.Arg(1, nil)
			}
			return c.take(m, key)
		}, 1, "key", "default"),
		"popitem": method(func(c *Call, m *data.Map) Value {
			keys := c.Items(m)
			if len(keys) == 0 {
				c.Failf("the map is empty")
			}
			if c.Flag(0, true) {
				keys = keys[len(keys)-1:]
			}
			return data.Tuple{keys[0], c.take(m, keys[0])}
		}, 0, "last"),
		"clear": mutator(func(_ *Call, m *data.Map) { *m = data.Map{Ordered: m.Ordered} }, 0),
		"copy": method(func(c *Call, m *data.Map) Value {
			c.run.allocate(m.Len() * bytesPerEntry)
			return m.Copy()
		}, 0),
		"fromkeys": method(func(c *Call, _ *data.Map) Value {
			m := new(data.Map)
			for _, key := range c.Items(c.Args[0]) {
				c.Store(m, key, c.Arg(1, nil))
			}
			return m
		}, 1, "iterable", "value"),
		"update": func(c *Call) Value {
			c.FillMap(c.Input.(*data.Map))
			return nil
		},
	}
}

const bytesPerEntry = 96

func (c *Call) take(m *data.Map, key Value) Value {
	c.run.spend(m.Len() * itemCost)
	value := m.Get(key)
	m.Delete(key)
	return value
}

// Store is Python's m[key] = value.
func (c *Call) Store(m *data.Map, key, value Value) {
	checkItemCount(m.Len() + 1)
	c.run.spend(stepCost)
	c.run.allocate(bytesPerEntry)
	m.Set(c.Key(key), value)
}

// FillMap adds the arguments to m as Python's dict takes them, and returns m.
func (c *Call) FillMap(m *data.Map) *data.Map {
	if len(c.Args) > 1 {
		c.Failf("takes at most one map or list of pairs, but was given %d", len(c.Args))
	}
	for _, from := range c.Args {
		if other, ok := from.(*data.Map); ok {
			c.run.spend(other.Len() * stepCost)
			c.run.allocate(other.Len() * bytesPerEntry)
			m.Update(other)
			continue
		}
		if !IsIterable(from) {
			c.Need("a map or a list of pairs", from)
		}
		for _, item := range c.Items(from) {
			pair := c.Items(item)
			if len(pair) != 2 {
				c.Failf("needs a map or a list of pairs, but an item has %d parts", len(pair))
			}
			c.Store(m, pair[0], pair[1])
		}
	}
	for _, k := range c.Keywords {
		c.Store(m, k.Name, k.Value)
	}
	return m
}

func setMethods() map[string]Func {
	with := func(body func(r *run, s, other *series) Value) Func {
		return method(func(c *Call, s *series) Value { return body(c.run, s, c.run.newSet(c.Items(c.Args[0]))) }, 1, "other")
	}
	return map[string]Func{
		"add":     mutator(func(c *Call, s *series) { c.Store(s.of, c.Args[0], nil) }, 1, "element"),
		"discard": mutator(func(c *Call, s *series) { c.take(s.of, c.Key(c.Args[0])) }, 1, "element"),
		"remove":  mutator(func(c *Call, s *series) { c.take(s.of, s.all()[c.locate(s.all())]) }, 1, "element"),
		"copy":    method(func(c *Call, s *series) Value { return c.NewSet(s.all()) }, 0),
		"update": with(func(_ *run, s, other *series) Value {
			s.of.Update(other.of)
			return nil
		}),
		"union":        with(func(r *run, s, other *series) Value { return r.newSet(append(s.all(), other.all()...)) }),
		"intersection": with(func(r *run, s, other *series) Value { return r.sift(s, other, true) }),
		"difference":   with(func(r *run, s, other *series) Value { return r.sift(s, other, false) }),
		"symmetric_difference": with(func(r *run, s, other *series) Value {
			return r.newSet(append(r.sift(s, other, false).all(), r.sift(other, s, false).all()...))
		}),
		"issubset":   with(func(r *run, s, other *series) Value { return r.compare("<=", s, other) }),
		"issuperset": with(func(r *run, s, other *series) Value { return r.compare(">=", s, other) }),
		"isdisjoint": with(func(r *run, s, other *series) Value { return r.sift(s, other, true).size() == 0 }),
	}
}
