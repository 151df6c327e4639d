package jinja

import (
	"fmt"
	"math"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/format/jsonio"
)

func valueFilters() map[string]Func {
	return map[string]Func{
		"default": defaultFilter, "d": defaultFilter, "int": intFilter, "float": floatFilter, "round": roundFilter,
		"filesizeformat": fileSize,
		"abs": func(c *Call) Value {
			c.Bind(0)
			n := c.number(c.Input)
			if f, ok := n.(float64); ok {
				return math.Abs(f)
			}
			return arithmetic("*", n, int64(toBig(n).Sign()))
		},
		"attr": func(c *Call) Value {
			c.Bind(1, "name")
			name := c.Text(c.Args[0])
			if found, ok := c.Attribute(c.Input, name); ok {
				return found
			}
			return c.run.undefinedf("%s has no attribute %q", typeName(c.Input), name)
		},
		"pprint": func(c *Call) Value {
			c.Bind(0)
			return c.Pretty(c.Input)
		},
		"tojson": func(c *Call) Value {
			c.Bind(0, "indent")
			text := c.JSON(c.Data(c.Input), jsonio.Style{SortKeys: true, ASCII: true}, c.Arg(0, nil))
			return Markup(EscapeJSON(text))
		},
	}
}

// JSON writes exported data, on several lines if indent is a number.
func (c *Call) JSON(v Value, style jsonio.Style, indent Value) string {
	if indent != nil {
		style.Multiline, style.Indent = true, max(0, c.Int(indent))
	}
	if style.Indent > prettyWidth {
		c.Failf("the indent is more than the limit of %d", prettyWidth)
	}
	text, err := jsonio.Dump(v, style)
	c.Check(err)
	c.run.spend(len(text) / 2)
	c.run.makeText(len(text))
	return text
}

// EscapeJSON makes JSON text safe inside HTML, as tojson does.
func EscapeJSON(text string) string {
	for _, special := range "<>&'" {
		if strings.ContainsRune(text, special) {
			text = strings.ReplaceAll(text, string(special), fmt.Sprintf(`\u%04x`, special))
		}
	}
	return text
}

func (c *Call) number(v Value) Value {
	if !isNumber(v) {
		c.Need("a number", v)
	}
	return unbool(v)
}

func defaultFilter(c *Call) Value {
	c.Bind(0, "default_value", "boolean")
	switch {
	case IsUndefined(c.Input) || c.Flag(1, false) && !Truth(c.Input):
		return c.Arg(0, "")
	case c.markup:
		return Markup(c.Text(c.Input))
	}
	return c.Input
}

// FloatOf is Python's float.
func FloatOf(v Value) (float64, bool) {
	switch t := plain(defined(v)).(type) {
	case string:
		return ParseFloat(t)
	case data.Bytes:
		return ParseFloat(string(t))
	}
	if !isNumber(v) {
		return 0, false
	}
	return toFloat(v), true
}

func intFilter(c *Call) Value {
	c.Bind(0, "default", "base")
	if isInteger(c.Input) {
		return unbool(c.Input)
	}
	if text, ok := c.Input.(string); ok {
		if n, ok := ParseInt(text, c.IntArg(1, 10)); ok {
			return n
		}
	}
	if f, ok := FloatOf(c.Input); ok && !math.IsNaN(f) && !math.IsInf(f, 0) {
		return truncate(f)
	}
	return c.Arg(0, int64(0))
}

func floatFilter(c *Call) Value {
	c.Bind(0, "default")
	if f, ok := FloatOf(c.Input); ok {
		return f
	}
	return c.Arg(0, 0.0)
}

func roundFilter(c *Call) Value {
	c.Bind(0, "precision", "method")
	n, digits := c.number(c.Input), c.IntArg(0, 0)
	toward := math.Floor
	switch c.Text(c.Arg(1, "common")) {
	case "common":
		return round(n, digits)
	case "ceil":
		toward = math.Ceil
	case "floor":
	default:
		c.Failf("the method must be common, ceil or floor")
	}
	scale := arithmetic("**", int64(10), int64(digits))
	scaled := arithmetic("*", n, scale)
	if f, ok := scaled.(float64); ok {
		scaled = truncate(toward(f))
	}
	return arithmetic("/", scaled, scale)
}

func fileSize(c *Call) Value {
	c.Bind(0, "binary")
	size, ok := FloatOf(c.Input)
	if !ok {
		c.Need("a number", c.Input)
	}
	base, prefixes, suffix := 1000.0, "kMGTPEZY", "B"
	if c.Flag(0, false) {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	switch {
	case size == 1:
		return "1 Byte"
	case size < base:
		return c.Str(truncate(size)) + " Bytes"
	}
	unit := base * base
	for ; size >= unit && len(prefixes) > 1; prefixes = prefixes[1:] {
		unit *= base
	}
	return fmt.Sprintf("%.1f %c%s", base*size/unit, prefixes[0], suffix)
}
