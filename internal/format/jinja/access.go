package jinja

import (
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
)

// ownAttribute is Python's getattr.
func (r *run) ownAttribute(v Value, name string) (Value, bool) {
	if object, ok := defined(v).(Object); ok {
		return object.Member(name)
	}
	if method := methodOf(v, name); method != nil {
		return &Function{Name: name, Body: method, owner: v}, true
	}
	return nil, false
}

// attribute is v.name: a method before an item.
func (r *run) attribute(v Value, name string) Value {
	return (&attributeExpr{line: r.line, name: name, key: name}).of(r, v)
}

// item is v[key]: an item before a method.
func (r *run) item(v, key Value, where expr) Value {
	key = plain(key)
	if found, ok := r.element(defined(v), key); ok {
		return found
	}
	if name, ok := key.(string); ok {
		if found, ok := r.ownAttribute(v, name); ok {
			return found
		}
	}
	if IsUndefined(key) {
		return key
	}
	return r.missing(v, key, where)
}

// element is Python's v[key].
func (r *run) element(v, key Value) (Value, bool) {
	if m, ok := v.(*data.Map); ok {
		if !r.canBeKey(key, 0) {
			return nil, false
		}
		return m.Lookup(key)
	}
	index, ok := toIndex(key)
	if !ok {
		return nil, false
	}
	var items []Value
	switch t := plain(v).(type) {
	case string:
		r.spend(len(t) / bytesPerTick)
		if index, ok = position(index, utf8.RuneCountInString(t)); !ok {
			return nil, false
		}
		t = t[byteOffset(t, index):]
		return t[:byteOffset(t, 1)], true
	case data.Bytes:
		if index, ok = position(index, len(t)); !ok {
			return nil, false
		}
		return int64(t[index]), true
	case *record:
		items = t.Tuple
	case *series:
		if t.kind == rangeKind {
			items = t.items
		}
	default:
		items, _ = data.Items(v)
	}
	if index, ok = position(index, len(items)); !ok {
		return nil, false
	}
	return items[index], true
}

// position resolves an index that may count from the end.
func position(index, size int) (int, bool) {
	if index < 0 {
		index += size
	}
	return index, index >= 0 && index < size
}

// byteOffset returns where a character starts, or the length if the text is shorter.
func byteOffset(text string, characters int) int {
	for i := range text {
		if characters--; characters < 0 {
			return i
		}
	}
	return len(text)
}

func (r *run) slice(v Value, bounds [3]Value) Value {
	switch t := defined(v).(type) {
	case Markup:
		return Markup(r.slice(string(t), bounds).(string))
	case string:
		size := utf8.RuneCountInString(t)
		r.makeText(len(t))
		if start, count, step := span(size, bounds); step == 1 {
			t = t[byteOffset(t, start):]
			return t[:byteOffset(t, count)]
		}
		return string(pick([]rune(t), bounds))
	case data.Bytes:
		r.makeText(len(t))
		return data.Bytes(pick([]byte(t), bounds))
	case data.Tuple:
		picked := pick(t, bounds)
		r.makeItems(len(picked))
		return data.Tuple(picked)
	case *data.List:
		picked := pick(t.Items, bounds)
		r.makeItems(len(picked))
		return listOf(picked)
	case *series:
		if t.kind == rangeKind {
			start, count, step := span(len(t.items), bounds)
			from, by := t.bounds[0]+int64(start)*t.bounds[2], t.bounds[2]*int64(step)
			return r.newRange(from, from+int64(count)*by, by)
		}
	}
	failf("%s cannot be sliced", typeName(v))
	return nil
}

func pick[T any](items []T, bounds [3]Value) []T {
	start, count, step := span(len(items), bounds)
	picked := make([]T, count)
	for i := range picked {
		picked[i] = items[start+i*step]
	}
	return picked
}

// span resolves the start, stop and step of a slice.
func span(size int, bounds [3]Value) (start, count, step int) {
	bound := func(v Value, fallback int) int {
		if v == nil {
			return fallback
		}
		n, ok := toIndex(defined(v))
		if !ok {
			failf("the bounds of a slice must be integers, not %s", typeName(v))
		}
		return n
	}
	if step = bound(bounds[2], 1); step == 0 {
		failf("the step of a slice cannot be zero")
	}
	lowest, highest := 0, size
	from, to := 0, size
	if step < 0 {
		lowest, highest, from, to = -1, size-1, size-1, -size-1
	}
	clamp := func(n int) int {
		if n < 0 {
			n += size
		}
		return max(lowest, min(highest, n))
	}
	start, stop := clamp(bound(bounds[0], from)), clamp(bound(bounds[1], to))
	if step > 0 {
		return start, max(0, (stop-start+step-1)/step), step
	}
	return start, max(0, (start-stop-step-1)/-step), step
}

// follow reads a path such as "a.0.b", as the attribute argument of a filter names one.
func (r *run) follow(v, path, fallback Value) Value {
	text, ok := path.(string)
	switch {
	case path == nil:
		return v
	case !ok:
		return orDefault(r.item(v, path, nil), fallback)
	}
	for step := range strings.SplitSeq(text, ".") {
		var key Value = step
		if step != "" && strings.Trim(step, decimalDigits) == "" {
			key, _ = ParseInt(step, 10)
		}
		v = orDefault(r.item(v, key, nil), fallback)
	}
	return v
}

func orDefault(v, fallback Value) Value {
	if fallback != nil && IsUndefined(v) {
		return fallback
	}
	return v
}

// width counts the characters of a text.
func width(text string) int { return utf8.RuneCountInString(text) }
