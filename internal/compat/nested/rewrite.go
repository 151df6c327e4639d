package nested

import "github.com/xssh/xssh/data"

// Rewrite returns a copy of a value in which every key and value is what change returns for it.
// A map or list is changed before its items are. Tuples become lists.
func Rewrite(value data.Value, change func(data.Value) data.Value) data.Value {
	value = change(value)
	if m, isMap := value.(*data.Map); isMap {
		rewritten := data.MakeMap(m.Len())
		for key, inner := range m.All() {
			rewritten.Set(change(key), Rewrite(inner, change))
		}
		return rewritten
	}
	items, isList := data.Items(value)
	if !isList {
		return value
	}
	rewritten := new(data.List)
	for _, item := range items {
		rewritten.Append(Rewrite(item, change))
	}
	return rewritten
}
