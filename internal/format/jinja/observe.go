package jinja

import (
	"slices"

	"github.com/xssh/xssh/data"
)

// observed passes a value to [Engine.Observe], and returns it.
func (r *run) observed(from, value Value) Value {
	if r.Observe != nil {
		r.Observe(plain(from), plain(value))
	}
	return value
}

// observed passes on a call's result. One that is an argument handed back, as by ternary, was not made of the input.
func (c *Call) observed(result Value) Value {
	if c.run.Observe == nil {
		return result
	}
	switch result.(type) {
	case string, int64, *data.Map, *data.List:
		if slices.Contains(c.Args, result) {
			return c.run.observed(nil, result)
		}
	}
	return c.run.observed(c.Input, result)
}
