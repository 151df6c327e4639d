package jinja

import (
	"cmp"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

func (r *run) compare(op string, a, b Value) bool {
	switch op {
	case "==":
		return r.equal(a, b, 0)
	case "!=":
		return !r.equal(a, b, 0)
	case "in":
		return r.contains(b, a)
	case "not in":
		return !r.contains(b, a)
	}
	switch order := r.order(a, b, 0); op {
	case "<":
		return order == -1
	case "<=":
		return order == -1 || order == 0
	case ">":
		return order == 1
	default:
		return order == 1 || order == 0
	}
}

func bare(v Value) Value {
	if g, ok := v.(*record); ok {
		return g.Tuple
	}
	return plain(v)
}

// equal is [data.Equal] for a template's values, whose size nothing else has checked.
func (r *run) equal(a, b Value, depth int) bool {
	r.descend(depth)
	if x, y := isBlank(a), isBlank(b); x || y {
		return x == y
	}
	a, b = bare(a), bare(b)
	switch x := a.(type) {
	case string:
		r.spend(len(x) / bytesPerTick)
	case data.Tuple:
		y, ok := b.(data.Tuple)
		return ok && r.equalItems(x, y, depth)
	case *data.List:
		y, ok := b.(*data.List)
		return ok && (x == y || r.equalItems(x.Items, y.Items, depth))
	case *data.Map:
		y, ok := b.(*data.Map)
		return ok && (x == y || r.equalMaps(x, y, depth))
	case *series:
		y, ok := b.(*series)
		switch {
		case ok && x.isSet() && y.isSet():
			return r.orderSets(x, y) == 0
		case ok && x.kind == rangeKind && y.kind == rangeKind:
			return r.equalItems(x.items, y.items, depth)
		}
	}
	return data.Equal(a, b)
}

func (r *run) equalItems(a, b []Value, depth int) bool {
	return slices.EqualFunc(a, b, func(x, y Value) bool { return r.equal(x, y, depth+1) })
}

func (r *run) equalMaps(a, b *data.Map, depth int) bool {
	if a.Len() != b.Len() {
		return false
	}
	for key, value := range a.All() {
		if other, ok := b.Lookup(key); !ok || !r.equal(value, other, depth+1) {
			return false
		}
	}
	return true
}

// unordered is the order of two values of which neither comes first, as with NaN.
const unordered = 2

func (r *run) order(a, b Value, depth int) int {
	r.descend(depth)
	a, b = bare(defined(a)), bare(defined(b))
	switch x := a.(type) {
	case string:
		if y, ok := b.(string); ok {
			r.spend(len(x) / bytesPerTick)
			return strings.Compare(x, y)
		}
	case data.Bytes:
		if y, ok := b.(data.Bytes); ok {
			return cmp.Compare(x, y)
		}
	case data.Tuple:
		if y, ok := b.(data.Tuple); ok {
			return r.orderItems(x, y, depth)
		}
	case *data.List:
		if y, ok := b.(*data.List); ok {
			return r.orderItems(x.Items, y.Items, depth)
		}
	case *series:
		if y, ok := b.(*series); ok && x.isSet() && y.isSet() {
			return r.orderSets(x, y)
		}
	}
	if !isNumber(a) || !isNumber(b) {
		failf("cannot put %s and %s in order", typeName(a), typeName(b))
	}
	return orderNumbers(a, b)
}

func orderNumbers(a, b Value) int {
	if order, ok := data.Compare(a, b); ok {
		return order
	}
	return unordered
}

func (r *run) orderItems(a, b []Value, depth int) int {
	for i := range min(len(a), len(b)) {
		if !r.equal(a[i], b[i], depth+1) {
			return r.order(a[i], b[i], depth+1)
		}
	}
	return cmp.Compare(len(a), len(b))
}

func (r *run) orderSets(a, b *series) int {
	order := cmp.Compare(a.size(), b.size())
	if order > 0 {
		a, b = b, a
	}
	if slices.ContainsFunc(r.items(a), func(item Value) bool { return !r.contains(b, item) }) {
		return unordered
	}
	return order
}

func (r *run) contains(container, item Value) bool {
	switch t := plain(container).(type) {
	case string:
		part, ok := plain(item).(string)
		if !ok {
			failf("cannot look for %s in text", typeName(defined(item)))
		}
		r.spend(len(t) / bytesPerTick)
		return strings.Contains(t, part)
	case data.Bytes:
		if part, ok := item.(data.Bytes); ok {
			return strings.Contains(string(t), string(part))
		}
	case *data.Map:
		return t.Has(r.key(item))
	case *series:
		if t.kind == setKind || t.kind == keysKind {
			return t.of.Has(r.key(item))
		}
		if t.kind == generatorKind {
			i := r.indexOf(t.items, item)
			if t.items = t.items[i+1:]; i < 0 {
				t.items = nil
			}
			return i >= 0
		}
	case *record:
	case Object:
		name, ok := plain(defined(item)).(string)
		if ok {
			_, ok = t.Member(name)
		}
		return ok
	}
	if items, ok := data.Items(container); ok {
		return r.indexOf(items, item) >= 0
	}
	if !IsIterable(container) {
		failf("cannot look for anything in %s", typeName(container))
	}
	return r.indexOf(r.items(container), item) >= 0
}

func (r *run) indexOf(items []Value, item Value) int {
	return slices.IndexFunc(items, func(other Value) bool { return r.equal(other, item, 0) })
}

// Sorted returns the items in the stable order of their keys. A nil key is the item itself.
func (c *Call) Sorted(items []Value, key func(Value) Value, reverse bool) []Value {
	c.Reserve(len(items))
	pairs := make([][2]Value, len(items))
	for i, item := range items {
		if pairs[i] = [2]Value{item, item}; key != nil {
			pairs[i][0] = key(item)
		}
	}
	slices.SortStableFunc(pairs, func(a, b [2]Value) int {
		if reverse {
			a, b = b, a
		}
		return c.run.order(a[0], b[0], 0)
	})
	sorted := make([]Value, len(items))
	for i, pair := range pairs {
		sorted[i] = pair[1]
	}
	return sorted
}
