package filters

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/nested"
	"github.com/xssh/xssh/internal/format/jinja"
)

func mapFilters() table {
	return table{
		"traverse": traverse, "compare_dicts": compareMaps, "to_entries": toEntries, "from_entries": fromEntries,
		"update_dict_key_value": changeAtPath("update"), "append_dict_key_value": changeAtPath("append"),
		"extend_dict_key_value": changeAtPath("extend"),
		"set_dict_key_value": func(c *jinja.Call) data.Value {
			parent, key := parentAtPath(c)
			c.Store(parent, key, c.Args[1])
			return c.Input
		},
		"json_encode_dict": encodeAll, "json_decode_dict": encodeAll, "json_encode_list": encodeAll, "json_decode_list": encodeAll,
	}
}

func traverse(c *jinja.Call) data.Value {
	c.Bind(1, "key", "default", "delimiter")
	steps := []data.Value{c.Arg(0, nil)}
	if path, ok := steps[0].(string); ok {
		steps = data.From(strings.Split(path, c.Text(c.Arg(2, ":")))).(*data.List).Items
	} else if jinja.IsIterable(steps[0]) {
		steps = c.Items(steps[0])
	}
	current := c.Input
	for _, step := range steps {
		if jinja.IsUndefined(current) {
			return current
		}
		var found bool
		if m, ok := current.(*data.Map); ok && !jinja.Is[string](step) {
			current, found = m.Lookup(c.Key(step))
		} else {
			current, found = nested.Step(current, c.Str(step))
		}
		if !found {
			return c.Arg(1, nil)
		}
	}
	return current
}

// parentAtPath returns the map that holds the last key of a path, making it if need be, and that key.
func parentAtPath(c *jinja.Call) (*data.Map, string) {
	c.Bind(2, "keys", "value", "delimiter", "ordered_dict")
	parent, keys := c.Map(c.Input), strings.Split(c.Text(c.Args[0]), c.Text(c.Arg(2, ":")))
	for _, key := range keys[:len(keys)-1] {
		if parent.Map(key) == nil {
			c.Store(parent, key, &data.Map{Ordered: c.Flag(3, false)})
		}
		parent = parent.Map(key)
	}
	return parent, keys[len(keys)-1]
}

// changeAtPath calls a method of the map or list at a path.
func changeAtPath(name string) jinja.Func {
	return func(c *jinja.Call) data.Value {
		parent, key := parentAtPath(c)
		if parent.Get(key) == nil && name == "update" {
			c.Store(parent, key, &data.Map{Ordered: c.Flag(3, false)})
		} else if parent.Get(key) == nil {
			c.Store(parent, key, new(data.List))
		}
		method, ok := c.Attribute(parent.Get(key), name)
		if !ok {
			c.Failf("cannot %s %q, which is %s", name, key, data.TypeName(parent.Get(key)))
		}
		c.Invoke(method, c.Args[1:2], nil)
		return c.Input
	}
}

func compareMaps(c *jinja.Call) data.Value {
	c.Bind(1, "new")
	before, after, changes := c.Map(c.Input), c.Map(c.Args[0]), new(data.Map)
	for key, old := range before.All() {
		if now, ok := after.Lookup(key); !ok {
			c.Store(changes, key, data.NewMap("new", "", "old", old))
		} else if !c.Equal(old, now) {
			c.Store(changes, key, data.NewMap("old", old, "new", now))
		}
	}
	for key, now := range after.All() {
		if !before.Has(key) {
			c.Store(changes, key, data.NewMap("old", "", "new", now))
		}
	}
	return changes
}

func toEntries(c *jinja.Call) data.Value {
	c.Bind(0)
	var entries []data.Value
	if l, ok := c.Input.(*data.List); ok {
		for i, item := range l.Items {
			entries = c.Append(entries, data.NewMap("key", i, "value", item))
		}
		return listOf(entries)
	}
	for key, value := range c.Map(c.Input).All() {
		entries = c.Append(entries, data.NewMap("key", key, "value", value))
	}
	return listOf(entries)
}

func fromEntries(c *jinja.Call) data.Value {
	c.Bind(0)
	m := new(data.Map)
	for _, item := range c.Items(c.Input) {
		entry := new(data.Map)
		for key, value := range c.Map(item).All() {
			c.Store(entry, strings.ToLower(c.Str(key)), value)
		}
		for _, name := range []string{"key", "name"} {
			if jinja.Truth(entry.Get(name)) {
				c.Store(m, entry.Get(name), entry.Get("value"))
				break
			}
		}
	}
	return m
}

func encodeAll(c *jinja.Call) data.Value {
	c.Bind(0)
	return encoded(c.Data(c.Input))
}

// encoded returns v with all its text as binary data.
func encoded(v data.Value) data.Value {
	return nested.Rewrite(v, func(v data.Value) data.Value {
		if text, ok := v.(string); ok {
			return data.Bytes(text)
		}
		return v
	})
}
