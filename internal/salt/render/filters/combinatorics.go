package filters

import (
	"slices"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
)

// combinatorics returns Python's zip and the filters from its itertools.
func combinatorics() table {
	return table{
		"zip": zip(false), "zip_longest": zip(true), "product": product,
		"permutations":                  choose(func(chosen []int, next int) bool { return !slices.Contains(chosen, next) }),
		"combinations":                  choose(func(chosen []int, next int) bool { return len(chosen) == 0 || next > chosen[len(chosen)-1] }),
		"combinations_with_replacement": choose(func(chosen []int, next int) bool { return len(chosen) == 0 || next >= chosen[len(chosen)-1] }),
		"compress": func(c *jinja.Call) data.Value {
			c.Bind(1, "selectors")
			items, selectors := c.Items(c.Input), c.Items(c.Args[0])
			var kept []data.Value
			for i := range min(len(items), len(selectors)) {
				if jinja.Truth(selectors[i]) {
					kept = c.Append(kept, items[i])
				}
			}
			return jinja.NewGenerator(kept)
		},
	}
}

// columnsOf returns the items of the input and of each argument.
func columnsOf(c *jinja.Call) [][]data.Value {
	columns := [][]data.Value{c.Items(c.Input)}
	for _, more := range c.Rest() {
		columns = append(columns, c.Items(more))
	}
	return columns
}

func zip(longest bool) jinja.Func {
	return func(c *jinja.Call) data.Value {
		var filler data.Value
		pick := slices.MinFunc[[][]data.Value]
		if longest {
			filler, pick = c.Keyword("fillvalue", nil), slices.MaxFunc
		}
		columns := columnsOf(c)
		var rows []data.Value
		for i := range pick(columns, func(a, b []data.Value) int { return len(a) - len(b) }) {
			c.Reserve(len(columns))
			row := slices.Repeat(data.Tuple{filler}, len(columns))
			for j, column := range columns {
				if i < len(column) {
					row[j] = column[i]
				}
			}
			rows = c.Append(rows, row)
		}
		return jinja.NewGenerator(rows)
	}
}

const longestRow, mostCombined = 1000, 2_000_000

func rowLength(c *jinja.Call, v data.Value) int {
	length := c.Int(v)
	if length < 0 || length > longestRow {
		c.Failf("the length of a row must be from 0 to %d", longestRow)
	}
	return length
}

func product(c *jinja.Call) data.Value {
	times := rowLength(c, c.Keyword("repeat", int64(1)))
	columns := columnsOf(c)
	rowLength(c, int64(len(columns)*times))
	return rowsOf(c, slices.Repeat(columns, times), func([]int, int) bool { return true })
}

func choose(allowed func(chosen []int, next int) bool) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0, "r")
		items := c.Items(c.Input)
		length := rowLength(c, orElse(c.Arg(0, nil), int64(len(items))))
		return rowsOf(c, slices.Repeat([][]data.Value{items}, length), allowed)
	}
}

// rowsOf returns each allowed way to take one item from every column.
func rowsOf(c *jinja.Call, columns [][]data.Value, allowed func(chosen []int, next int) bool) data.Value {
	var rows []data.Value
	made := 0
	var extend func(chosen []int)
	extend = func(chosen []int) {
		if len(chosen) == len(columns) {
			if made += len(chosen); made > mostCombined {
				c.Failf("the rows would hold more than the limit of %d items", mostCombined)
			}
			row := make(data.Tuple, len(chosen))
			for i, index := range chosen {
				row[i] = columns[i][index]
			}
			rows = c.Append(rows, row)
			return
		}
		for next := range c.Items(data.Tuple(columns[len(chosen)])) {
			if allowed(chosen, next) {
				extend(append(chosen, next))
			}
		}
	}
	extend(make([]int, 0, len(columns)))
	return jinja.NewGenerator(rows)
}
