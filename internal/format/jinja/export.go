package jinja

import "github.com/xssh/xssh/data"

// Export returns v as plain data, for code outside the engine, which can walk
// it safely: it is of bounded size and does not contain itself. Maps and lists
// stay the same ones, so changes to them show in the template; generators and
// the like inside them are replaced by lists.
//
// If something undefined is inside v, the first such value is returned as missing.
func (c *Call) Export(v Value) (exported, missing Value) {
	e := exporter{run: c.run}
	return e.export(v, 0), e.missing
}

// Data is Export for a function that has no use for anything undefined.
func (c *Call) Data(v Value) Value {
	exported, missing := c.Export(v)
	defined(missing)
	return exported
}

type exporter struct {
	*run
	count, size int
	missing     Value
}

func (e *exporter) export(v Value, depth int) Value {
	e.descend(depth)
	e.count++
	checkItemCount(e.count)
	switch t := plain(v).(type) {
	case string:
		e.size += len(t)
		checkTextSize(e.size)
	case *undefined:
		if t.lenient {
			return ""
		}
		if e.missing == nil {
			e.missing = t
		}
	case *module:
		return t.text
	case *record:
		return e.export(t.Tuple, depth)
	case *series:
		return e.export(listOf(plainItems(e.items(t))), depth)
	case data.Tuple:
		e.exportItems(t, depth)
	case *data.List:
		e.exportItems(t.Items, depth)
	case *data.Map:
		for _, key := range t.Keys() {
			if t.IsLazy(key) {
				continue
			}
			value := t.Get(key)
			if exported := e.export(value, depth+1); Is[data.Object](value) {
				t.Set(key, exported)
			}
		}
	}
	return plain(v)
}

// exportItems writes only where it must: a list of plain data may be shared with other goroutines.
func (e *exporter) exportItems(items []Value, depth int) {
	for i, item := range items {
		if exported := e.export(item, depth+1); Is[data.Object](item) {
			items[i] = exported
		}
	}
}
