// Package filters holds the filters, tests and globals that Salt adds to Jinja.
package filters

import (
	"errors"
	"maps"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/format/jinja"
)

// Host is what [jinja.Engine.Host] must be for the filters that look at a host or the network.
type Host interface {
	// Call runs an execution function, and ends the render if that fails.
	Call(c *jinja.Call, function string, args arg.List) data.Value
}

type table = map[string]jinja.Func

// Library returns Jinja's library with Salt's additions, except load_yaml and load_json.
func Library() *jinja.Library {
	l := jinja.NewLibrary()
	for _, more := range []table{
		serializers(), textFilters(), patternFilters(), listFilters(), mapFilters(),
		combinatorics(), networkFilters(), delegates(), generators(), registered,
	} {
		maps.Copy(l.Filters, more)
	}
	l.Filters["json_query"] = jsonQuery
	l.Tests["list"] = l.Filters["is_list"]
	l.Tests["match"] = func(c *jinja.Call) data.Value { return firstMatch(c, true) != nil }
	maps.Copy(l.Globals, table{
		"ifelse": func(c *jinja.Call) data.Value { return forward(c, "match.ifelse") },
		"odict":  func(c *jinja.Call) data.Value { return c.FillMap(&data.Map{Ordered: true}) },
		"raise": func(c *jinja.Call) data.Value {
			c.Bind(1, "msg")
			c.Fail(errors.New(c.Str(c.Args[0])))
			return nil
		},
		"show_full_context": func(c *jinja.Call) data.Value {
			c.Bind(0)
			all := c.Variables()
			for name, value := range all.All() {
				if object, ok := value.(data.Object); ok {
					all.Set(name, object.Repr())
				}
			}
			return all
		},
	})
	return l
}

// onText makes a filter without arguments that takes only text.
func onText[T any](body func(string) T) jinja.Func {
	return func(c *jinja.Call) data.Value {
		c.Bind(0)
		return data.From(body(c.Text(c.Input)))
	}
}

// bytesOf returns text or binary data as it is stored.
func bytesOf(c *jinja.Call, v data.Value) string {
	if raw, ok := v.(data.Bytes); ok {
		return string(raw)
	}
	return c.Text(v)
}

func listOf(items []data.Value) *data.List { return &data.List{Items: items} }
