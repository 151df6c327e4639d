package filters

import (
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jinja"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/format/yamlio"
)

func serializers() table {
	return table{
		"tojson": onData(toJSON), "xml": onData(toXML), "yaml_encode": yamlEncode,
		"json": onData(func(c *jinja.Call) data.Value {
			c.Bind(0, "sort_keys", "indent")
			return jinja.Markup(c.JSON(c.Input, jsonio.Style{SortKeys: c.Flag(0, true)}, c.Arg(1, nil)))
		}),
		"yaml": onData(func(c *jinja.Call) data.Value { return toYAML(c, c.Input, true) }),
		"dict_to_sls_yaml_params": onData(func(c *jinja.Call) data.Value {
			params := new(data.List)
			for key, value := range c.Map(c.Input).All() {
				params.Append(data.NewMap(key, value))
			}
			return toYAML(c, params, false)
		}),
		"python": onData(func(c *jinja.Call) data.Value {
			c.Bind(0)
			return jinja.Markup(c.Pretty(c.Input))
		}),
		"load_text": onData(func(c *jinja.Call) data.Value {
			c.Bind(0)
			return c.Input
		}),
		"yaml_dquote": func(c *jinja.Call) data.Value {
			c.Bind(0)
			return yamlio.DoubleQuoted(c.Str(c.Input))
		},
		"yaml_squote": func(c *jinja.Call) data.Value {
			c.Bind(0)
			return singleQuoted(c.Str(c.Input))
		},
	}
}

// onData gives a filter plain data. If any of it is undefined, so is the result, which a later default may replace.
func onData(filter jinja.Func) jinja.Func {
	return func(c *jinja.Call) data.Value {
		var missing data.Value
		if c.Input, missing = c.Export(c.Input); missing != nil {
			return missing
		}
		return filter(c)
	}
}

func toJSON(c *jinja.Call) data.Value {
	style := jsonio.Style{SortKeys: jinja.Truth(c.Keyword("sort_keys", false)), ASCII: jinja.Truth(c.Keyword("ensure_ascii", true))}
	if given := c.Keyword("separators", nil); given != nil {
		pair := c.Items(given)
		if len(pair) != 2 || len(c.Text(pair[0]))+len(c.Text(pair[1])) > 16 {
			c.Failf("separators must be a pair of short texts")
		}
		style.ItemSeparator, style.KeySeparator = c.Text(pair[0]), c.Text(pair[1])
	}
	c.Bind(0, "indent")
	return jinja.EscapeJSON(c.JSON(c.Input, style, c.Arg(0, nil)))
}

func toYAML(c *jinja.Call, v data.Value, inline bool) data.Value {
	c.Bind(0, "flow_style")
	style := yamlio.Style{Flow: yamlio.Block, AllowUnicode: true}
	if given := c.Arg(0, inline); given == nil {
		style.Flow = yamlio.LeafsOnly
	} else if jinja.Truth(given) {
		style.Flow = yamlio.Inline
	}
	return jinja.Markup(dumpYAML(c, v, style))
}

func dumpYAML(c *jinja.Call, v data.Value, style yamlio.Style) string {
	text, err := yamlio.Dump(v, style)
	c.Check(err)
	c.Reserve(len(text) / 32)
	return strings.TrimSuffix(strings.TrimSpace(text), "\n...")
}

func yamlEncode(c *jinja.Call) data.Value {
	c.Bind(0)
	switch v := c.Data(c.Input).(type) {
	case string:
		return yamlio.DoubleQuoted(v)
	case *data.Map, *data.List, data.Tuple, data.Bytes:
		c.Need("text, a number, a boolean or null", v)
	}
	return dumpYAML(c, c.Data(c.Input), yamlio.Style{})
}

// singleQuoted adds a newline to each run of them, since YAML folds the first away.
func singleQuoted(text string) string {
	var b strings.Builder
	b.WriteByte('\'')
	previous := rune(0)
	for _, r := range text {
		if r == '\'' || r == '\n' && previous != '\n' {
			b.WriteRune(r)
		}
		b.WriteRune(r)
		previous = r
	}
	return b.String() + "'"
}
