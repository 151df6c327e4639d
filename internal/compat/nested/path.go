// Package nested reads, writes and merges nested maps the way Salt does.
package nested

import (
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

// Get follows a path such as "a:b:0". A step may index a list, or name a key
// in a list of maps.
func Get(root data.Value, path, delimiter string) (data.Value, bool) {
	current := root
	for step := range strings.SplitSeq(path, delimiter) {
		var ok bool
		if current, ok = Step(current, step); !ok {
			return nil, false
		}
	}
	return current, true
}

// Step takes one step of a path.
func Step(from data.Value, step string) (data.Value, bool) {
	if m, ok := from.(*data.Map); ok {
		if value, ok := m.Lookup(step); ok {
			return value, true
		}
		if key, ok := typedKey(step); ok {
			return m.Lookup(key)
		}
		return nil, false
	}
	items, _ := data.Items(from)
	index, err := strconv.Atoi(step)
	var key any = step
	if err == nil {
		key = index
	}
	for _, item := range items {
		if m, ok := item.(*data.Map); ok && m.Has(key) {
			return m.Get(key), true
		}
	}
	if index < 0 {
		index += len(items)
	}
	if err != nil || index < 0 || index >= len(items) {
		return nil, false
	}
	return items[index], true
}

// typedKey returns the number, boolean or null that YAML makes of a key written as step.
func typedKey(step string) (data.Value, bool) {
	switch step {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false, true
	case "null", "Null", "NULL", "~":
		return nil, true
	}
	if step == "" || !strings.ContainsAny(step[:1], "+-0123456789") {
		return nil, false
	}
	if whole, err := strconv.ParseInt(step, 10, 64); err == nil {
		return whole, true
	}
	number, err := strconv.ParseFloat(step, 64)
	return number, err == nil
}

// Set stores a value at a path, making maps on the way and replacing what is not one.
func Set(root *data.Map, path, delimiter string, value data.Value) {
	steps := strings.Split(path, delimiter)
	for _, step := range steps[:len(steps)-1] {
		if root.Map(step) == nil {
			root.Set(step, new(data.Map))
		}
		root = root.Map(step)
	}
	root.Set(steps[len(steps)-1], value)
}
