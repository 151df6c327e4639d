package jinja

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

func (r *run) operate(op string, a, b Value) Value {
	if isNumber(a) && isNumber(b) {
		result := arithmetic(op, a, b)
		r.spend(bitLength(result) / 8)
		return result
	}
	var result Value
	switch defined(a); op {
	case "+":
		result = r.add(a, defined(b))
	case "*":
		if result = r.repeat(a, defined(b)); result == nil {
			result = r.repeat(b, a)
		}
	case "%":
		switch format := a.(type) {
		case string:
			return r.percent(format, b, false)
		case Markup:
			return Markup(r.percent(string(format), b, true))
		}
	case "-":
		x, _ := a.(*series)
		y, _ := b.(*series)
		left, right := x != nil && x.isSet(), y != nil && y.isSet()
		// A view takes anything that can be looped over, and a set only another set.
		if (left && (right || x.kind != setKind) || right && y.kind != setKind) && IsIterable(a) && IsIterable(b) {
			result = r.sift(a, b, false)
		}
	}
	if result == nil {
		hint := ""
		if _, isText := plain(a).(string); op == "+" && (isText || typeName(b) == "text") {
			hint = `: "~" joins anything as text`
		}
		failf("cannot apply %q to %s and %s%s", op, typeName(a), typeName(defined(b)), hint)
	}
	return result
}

// sift returns the set of a's items that are, or are not, in b.
func (r *run) sift(a, b Value, wanted bool) *series {
	other := r.newSet(r.items(b))
	return r.newSet(slices.DeleteFunc(slices.Clone(r.items(a)), func(item Value) bool { return r.contains(other, item) != wanted }))
}

// add returns nil for values that cannot be added.
func (r *run) add(a, b Value) Value {
	switch x := plain(a).(type) {
	case string:
		y, ok := plain(b).(string)
		if !ok {
			return nil
		}
		r.makeText(len(x) + len(y))
		if Is[Markup](a) || Is[Markup](b) {
			return r.escaped(a) + r.escaped(b)
		}
		return x + y
	case data.Bytes:
		if y, ok := b.(data.Bytes); ok {
			r.makeText(len(x) + len(y))
			return x + y
		}
	case data.Tuple:
		if y, ok := b.(data.Tuple); ok {
			r.makeItems(len(x) + len(y))
			return slices.Concat(x, y)
		}
	case *data.List:
		if y, ok := b.(*data.List); ok {
			r.makeItems(len(x.Items) + len(y.Items))
			return listOf(slices.Concat(x.Items, y.Items))
		}
	}
	return nil
}

// repeat returns nil for values that cannot be multiplied.
func (r *run) repeat(v, times Value) Value {
	count, ok := toIndex(times)
	if !ok {
		return nil
	}
	count = max(count, 0)
	switch t := v.(type) {
	case string:
		return r.repeatText(t, count)
	case Markup:
		return Markup(r.repeatText(string(t), count))
	case data.Bytes:
		return data.Bytes(r.repeatText(string(t), count))
	case data.Tuple:
		r.makeItems(product(len(t), count))
		return slices.Repeat(t, count)
	case *data.List:
		r.makeItems(product(len(t.Items), count))
		return listOf(slices.Repeat(t.Items, count))
	}
	return nil
}

func (r *run) repeatText(text string, count int) string {
	r.makeText(product(len(text), count))
	return strings.Repeat(text, max(count, 0))
}
