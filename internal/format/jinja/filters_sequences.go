package jinja

import (
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
)

func sequenceFilters() map[string]Func {
	return map[string]Func{
		"length": lengthFilter, "count": lengthFilter, "first": first, "last": last, "reverse": reverse, "join": joinFilter,
		"sort": sortFilter, "dictsort": dictSort, "groupby": groupBy, "unique": unique, "min": extreme("<"), "max": extreme(">"),
		"sum": sum, "batch": batch, "slice": columns, "map": mapFilter,
		"select": selection(true, false), "reject": selection(false, false),
		"selectattr": selection(true, true), "rejectattr": selection(false, true),
		"list": func(c *Call) Value {
			c.Bind(0)
			return listOf(c.Append(nil, c.Items(c.Input)...))
		},
		"items": func(c *Call) Value {
			if c.Bind(0); IsUndefined(c.Input) {
				return NewGenerator(nil)
			}
			return NewGenerator(c.Items(&series{kind: itemsKind, of: c.Map(c.Input)}))
		},
		"random": func(c *Call) Value {
			c.Bind(0)
			items := c.Items(c.Input)
			if len(items) == 0 {
				return c.noItems()
			}
			return items[rand.IntN(len(items))]
		},
	}
}

func (c *Call) noItems() Value { return c.run.undefinedf("%s was given no items", c.Name) }

func lengthFilter(c *Call) Value {
	c.Bind(0)
	size, ok := length(c.Input)
	if !ok {
		c.Failf("%s has no length", typeName(c.Input))
	}
	return int64(size)
}

// ends returns the items of the input, without counting as a pass over a list.
func (c *Call) ends() []Value {
	c.Bind(0)
	if items, ok := data.Items(c.Input); ok {
		return items
	}
	return c.Items(c.Input)
}

func first(c *Call) Value {
	items := c.ends()
	if len(items) == 0 {
		return c.noItems()
	}
	if IsGenerator(c.Input) {
		c.Input.(*series).items = items[1:]
	}
	return items[0]
}

func last(c *Call) Value {
	if IsGenerator(c.Input) {
		c.Need("a list", c.Input)
	}
	items := c.ends()
	if len(items) == 0 {
		return c.noItems()
	}
	return items[len(items)-1]
}

func reverse(c *Call) Value {
	if c.Bind(0); Is[string](c.Input) {
		return c.run.slice(c.Input, [3]Value{2: int64(-1)})
	}
	items := c.Append(nil, c.Items(c.Input)...)
	slices.Reverse(items)
	if IsGenerator(c.Input) || IsSet(c.Input) {
		return listOf(items)
	}
	return NewGenerator(items)
}

func joinFilter(c *Call) Value {
	c.Bind(0, "d", "attribute")
	items, path := c.Items(c.Input), c.Arg(1, nil)
	texts := make([]string, len(items))
	size := 0
	for i, item := range items {
		texts[i] = c.Str(c.run.follow(item, path, nil))
		size += len(texts[i])
		checkTextSize(size)
	}
	return c.run.join(texts, c.Str(c.Arg(0, "")))
}

// sortKey returns the function that gives an item's attribute, in lower case unless caseSensitive.
func (c *Call) sortKey(path Value, caseSensitive bool, fallback Value) func(Value) Value {
	return func(item Value) Value {
		key := c.run.follow(item, path, fallback)
		if text, ok := key.(string); ok && !caseSensitive {
			c.run.allocate(len(text))
			return lower(text)
		}
		return key
	}
}

func sortFilter(c *Call) Value {
	c.Bind(0, "reverse", "case_sensitive", "attribute")
	paths, caseSensitive := []Value{c.Arg(2, nil)}, c.Flag(1, false)
	if text, ok := paths[0].(string); ok {
		paths = textItems(strings.Split(text, ","))
	}
	// Keys in a tuple may be equal without having an order, as two nulls are.
	key := func(item Value) Value {
		keys := make(data.Tuple, len(paths))
		for i, path := range paths {
			keys[i] = c.sortKey(path, caseSensitive, nil)(item)
		}
		return keys
	}
	return listOf(c.Sorted(c.Items(c.Input), key, c.Flag(0, false)))
}

func dictSort(c *Call) Value {
	c.Bind(0, "case_sensitive", "by", "reverse")
	by := slices.Index([]string{"key", "value"}, c.Str(c.Arg(1, "key")))
	if by < 0 {
		c.Failf(`can sort only by "key" or by "value"`)
	}
	pairs := c.Items(&series{kind: itemsKind, of: c.Map(c.Input)})
	return listOf(c.Sorted(pairs, c.sortKey(int64(by), c.Flag(0, false), nil), c.Flag(2, false)))
}

func groupBy(c *Call) Value {
	c.Bind(1, "attribute", "default", "case_sensitive")
	path, fallback := c.Arg(0, nil), c.Arg(1, nil)
	key := c.sortKey(path, c.Flag(2, false), fallback)
	var groups []Value
	var members *data.List
	for _, item := range c.Sorted(c.Items(c.Input), key, false) {
		if members == nil || !c.Equal(key(members.Items[0]), key(item)) {
			members = new(data.List)
			groups = append(groups, &record{data.Tuple{c.run.follow(item, path, fallback), members}})
		}
		members.Items = append(members.Items, item)
	}
	return listOf(groups)
}

func unique(c *Call) Value {
	c.Bind(0, "case_sensitive", "attribute")
	key, firsts := c.sortKey(c.Arg(1, nil), c.Flag(0, false), nil), new(data.Map)
	for _, item := range c.Items(c.Input) {
		if k := c.Key(key(item)); !firsts.Has(k) {
			c.Store(firsts, k, item)
		}
	}
	return NewGenerator((&series{kind: valuesKind, of: firsts}).all())
}

func extreme(beats string) Func {
	return func(c *Call) Value {
		c.Bind(0, "case_sensitive", "attribute")
		key, items := c.sortKey(c.Arg(1, nil), c.Flag(0, false), nil), c.Items(c.Input)
		if len(items) == 0 {
			return c.noItems()
		}
		best := items[0]
		for _, item := range items[1:] {
			if c.run.compare(beats, key(item), key(best)) {
				best = item
			}
		}
		return best
	}
}

func sum(c *Call) Value {
	c.Bind(0, "attribute", "start")
	total := c.Arg(1, int64(0))
	if Is[string](total) {
		c.Failf("cannot add up text: use join")
	}
	for _, item := range c.Items(c.Input) {
		total = c.Operate("+", total, c.run.follow(item, c.Arg(0, nil), nil))
	}
	return total
}

func batch(c *Call) Value {
	c.Bind(1, "linecount", "fill_with")
	size, filler := c.Int(c.Args[0]), c.Arg(1, nil)
	if size < 1 {
		c.Failf("the size must be positive")
	}
	var rows []Value
	for chunk := range slices.Chunk(c.Items(c.Input), size) {
		row := c.Append(nil, chunk...)
		for filler != nil && len(row) < size {
			row = c.Append(row, filler)
		}
		rows = append(rows, listOf(row))
	}
	return NewGenerator(rows)
}

func columns(c *Call) Value {
	c.Bind(1, "slices", "fill_with")
	count, filler, items := c.Int(c.Args[0]), c.Arg(1, nil), c.Items(c.Input)
	if count < 1 {
		c.Failf("the number of slices must be positive")
	}
	c.Reserve(count)
	size, longer := len(items)/count, len(items)%count
	all := make([]Value, count)
	for i := range all {
		start, end := i*size+min(i, longer), (i+1)*size+min(i+1, longer)
		column := c.Append(nil, items[start:end]...)
		if filler != nil && i >= longer {
			column = append(column, filler)
		}
		all[i] = listOf(column)
	}
	return NewGenerator(all)
}

// truthyItems returns the input's items. Jinja's map and select take anything false as having none.
func (c *Call) truthyItems() []Value {
	if !Truth(c.Input) {
		return nil
	}
	return c.Items(c.Input)
}

// delegate returns the filter or test that the first of args names, applied with the others.
func (c *Call) delegate(args []Value, isTest bool) func(Value) Value {
	name := c.Text(args[0])
	return func(item Value) Value {
		return c.with(args[1:], c.Keywords).apply(name, c.run.function(name, isTest), item)
	}
}

func mapFilter(c *Call) Value {
	var change func(Value) Value
	if len(c.Args) > 0 {
		change = c.delegate(c.Args, false)
	} else {
		c.Bind(1, "attribute", "default")
		change = func(item Value) Value { return c.run.follow(item, c.Arg(0, nil), c.Arg(1, nil)) }
	}
	var changed []Value
	for _, item := range c.truthyItems() {
		changed = c.Append(changed, plain(change(item)))
	}
	return NewGenerator(changed)
}

func selection(wanted, byAttribute bool) Func {
	return func(c *Call) Value {
		var path Value
		args, test := c.Args, func(v Value) Value { return v }
		if byAttribute {
			if len(args) == 0 {
				c.Failf("needs the name of an attribute")
			}
			path, args = c.Arg(0, nil), args[1:]
		}
		if len(args) > 0 {
			test = c.delegate(args, true)
		}
		var kept []Value
		for _, item := range c.truthyItems() {
			if Truth(test(c.run.follow(item, path, nil))) == wanted {
				kept = c.Append(kept, item)
			}
		}
		return NewGenerator(kept)
	}
}
