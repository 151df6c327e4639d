package filters

import (
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
)

func listFilters() table {
	return table{
		"is_list": jinja.Predicate(jinja.Is[*data.List]), "is_iter": jinja.Predicate(isCollection),
		"min": extreme(false), "max": extreme(true), "avg": average, "flatten": flatten,
		"exactly_n_true": exactlyTrue, "exactly_one_true": exactlyTrue,
		"union":      combine(func(c *jinja.Call, a, b data.Value) []data.Value { return slices.Concat(c.Items(a), c.Items(b)) }),
		"intersect":  combine(func(c *jinja.Call, a, b data.Value) []data.Value { return sift(c, a, b, true) }),
		"difference": combine(func(c *jinja.Call, a, b data.Value) []data.Value { return sift(c, a, b, false) }),
		"symmetric_difference": combine(func(c *jinja.Call, a, b data.Value) []data.Value {
			return append(sift(c, a, b, false), sift(c, b, a, false)...)
		}),
		"unique": func(c *jinja.Call) data.Value {
			if c.Bind(0); jinja.IsHashable(c.Input) {
				return c.NewSet(c.Items(c.Input))
			}
			return distinct(c, c.Items(c.Input))
		},
		"sequence": func(c *jinja.Call) data.Value {
			c.Bind(0)
			if _, ok := data.Items(c.Input); ok || jinja.Is[*data.Map](c.Input) || jinja.IsSet(c.Input) {
				return c.Input
			}
			return data.NewList(c.Input)
		},
		"sorted_ignorecase": func(c *jinja.Call) data.Value {
			c.Bind(0)
			return listOf(c.Sorted(c.Items(c.Input), func(v data.Value) data.Value { return strings.ToLower(c.Text(v)) }, false))
		},
		"substring_in_list": func(c *jinja.Call) data.Value {
			c.Bind(1, "list_to_search")
			return slices.ContainsFunc(c.Items(c.Args[0]), func(item data.Value) bool { return c.Contains(item, c.Input) })
		},
		"compare_lists": func(c *jinja.Call) data.Value {
			c.Bind(1, "new")
			changes := new(data.Map)
			if added := sift(c, c.Args[0], c.Input, false); len(added) > 0 {
				changes.Set("new", added)
			}
			if removed := sift(c, c.Input, c.Args[0], false); len(removed) > 0 {
				changes.Set("old", removed)
			}
			return changes
		},
	}
}

func isCollection(v data.Value) bool { return !jinja.Is[string](v) && jinja.IsIterable(v) }

// distinct returns the first of each set of equal items, which need not be hashable.
func distinct(c *jinja.Call, items []data.Value) data.Value {
	kept, containers, scalars := new(data.List), new(data.List), new(data.Map)
	for _, item := range items {
		switch simple := jinja.IsHashable(item) && !jinja.Is[data.Tuple](item); {
		case simple && !c.Contains(scalars, item):
			c.Store(scalars, item, nil)
		case !simple && !c.Contains(containers, item):
			containers.Append(item)
		default:
			continue
		}
		kept.Append(item)
	}
	return kept
}

// sift returns the items of a that are, or are not, in b.
func sift(c *jinja.Call, a, b data.Value, wanted bool) (kept []data.Value) {
	for _, item := range c.Items(a) {
		if c.Contains(b, item) == wanted {
			kept = c.Append(kept, item)
		}
	}
	return kept
}

// combine makes a set operation. As in Salt, it gives a list if either side is one, and otherwise a set.
func combine(pick func(c *jinja.Call, a, b data.Value) []data.Value) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(1, "lst2")
		a, b := c.Input, c.Arg(0, nil)
		if jinja.IsHashable(a) && jinja.IsHashable(b) {
			return c.NewSet(pick(c, c.NewSet(c.Items(a)), c.NewSet(c.Items(b))))
		}
		if jinja.IsGenerator(b) {
			b = listOf(c.Items(b))
		}
		return distinct(c, pick(c, a, b))
	}
}

func extreme(greatest bool) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0)
		items := c.Items(c.Input)
		if len(items) == 0 {
			c.Failf("was given no items")
		}
		best := items[0]
		for _, item := range items[1:] {
			if greatest && c.Less(best, item) || !greatest && c.Less(item, best) {
				best = item
			}
		}
		return best
	}
}

func average(c *jinja.Call) data.Value {
	if c.Bind(0); !jinja.IsHashable(c.Input) {
		return c.Operate("/", c.Filter("sum", c.Input), c.Filter("length", c.Input))
	}
	number, ok := jinja.FloatOf(c.Input)
	if !ok {
		c.Need("a list or a number", c.Input)
	}
	return number
}

func exactlyTrue(c *jinja.Call) data.Value {
	c.Bind(0, "amount")
	count := 0
	for _, item := range c.Items(c.Input) {
		if jinja.Truth(item) {
			count++
		}
	}
	return count == max(0, c.IntArg(0, 1))
}

func flatten(c *jinja.Call) data.Value {
	c.Bind(0, "levels", "preserve_nulls")
	levels, keepNulls := -1, c.Flag(1, false)
	if given := c.Arg(0, nil); given != nil {
		levels = max(0, c.Int(given))
	}
	var flat []data.Value
	var add func(v data.Value, levels int)
	add = func(v data.Value, levels int) {
		for _, item := range c.Items(v) {
			switch {
			case !keepNulls && (item == nil || item == "None" || item == "null"):
			case levels != 0 && isCollection(item):
				add(item, levels-1)
			default:
				flat = c.Append(flat, item)
			}
		}
	}
	add(c.Data(c.Input), levels)
	return listOf(flat)
}
