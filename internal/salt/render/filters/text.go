package filters

import (
	"math"
	"math/big"
	"path"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/jinja"
)

func textFilters() table {
	return table{
		"to_bool": jinja.Predicate(toBool), "to_num": toNumber, "str_to_num": toNumber, "human_to_bytes": humanToBytes,
		"path_join": pathJoin, "to_snake_case": onText(snakeCase), "to_camelcase": camelCase, "mysql_to_dict": tableToMap,
		"contains_whitespace": onText(func(s string) bool { return strings.ContainsFunc(s, unicode.IsSpace) }),
		"skip":                func(*jinja.Call) data.Value { return "" },
		"is_hex": jinja.Predicate(func(v data.Value) bool {
			text, _ := v.(string)
			_, ok := jinja.ParseInt(text, 16)
			return ok
		}),
		"quote": func(c *jinja.Call) data.Value {
			if c.Bind(0); !jinja.Truth(c.Input) {
				return "''"
			}
			return shlex.Quote(c.Text(c.Input))
		},
		"to_bytes": func(c *jinja.Call) data.Value {
			if c.Bind(0, "encoding", "errors"); jinja.Is[data.Bytes](c.Input) {
				return c.Input
			}
			encode, _ := c.Attribute(c.Text(c.Input), "encode")
			return c.Invoke(encode, []data.Value{orElse(c.Arg(0, nil), "utf-8"), c.Arg(1, "strict")}, nil)
		},
		"method_call": func(c *jinja.Call) data.Value {
			if len(c.Args) == 0 {
				c.Failf("needs the name of a method")
			}
			if method, ok := c.Attribute(c.Input, c.Text(c.Args[0])); ok {
				return c.Invoke(method, c.Args[1:], c.Keywords)
			}
			return nil
		},
	}
}

func orElse(v, fallback data.Value) data.Value {
	if v == nil {
		return fallback
	}
	return v
}

func toBool(v data.Value) bool {
	switch t := v.(type) {
	case bool:
		return t
	case string:
		return t == "1" || strings.EqualFold(t, "yes") || strings.EqualFold(t, "true")
	case int64:
		return t > 0
	case *big.Int:
		return t.Sign() > 0
	}
	return !jinja.IsHashable(v) && jinja.Truth(v)
}

func toNumber(c *jinja.Call) data.Value {
	c.Bind(0)
	if _, ok := jinja.FloatOf(c.Input); ok && !jinja.Is[string](c.Input) {
		return c.Filter("int", c.Input)
	}
	return numberIn(c.Text(c.Input))
}

// numberIn returns the number that a text spells, or else the text.
func numberIn(text string) data.Value {
	if whole, ok := jinja.ParseInt(text, 10); ok {
		return whole
	}
	if decimal, ok := jinja.ParseFloat(text); ok {
		return decimal
	}
	return text
}

func humanToBytes(c *jinja.Call) data.Value {
	c.Bind(0, "default_unit", "handle_metric")
	text := strings.TrimSpace(c.Str(c.Input))
	unit := strings.TrimLeft(text, "0123456789.")
	amount := numberIn(text[:len(text)-len(unit)])
	if unit = strings.TrimSpace(unit); unit == "" {
		unit = c.Text(c.Arg(0, "B"))
	}
	unit = strings.ToLower(unit)
	power, suffix := strings.Index("bkmgtpezy", unit[:min(1, len(unit))]), unit[min(1, len(unit)):]
	if jinja.Is[string](amount) || unit == "" || power < 0 || suffix != "" && (power == 0 || suffix != "b" && suffix != "ib") {
		return int64(0)
	}
	base := big.NewInt(1024)
	if suffix == "b" && c.Flag(1, false) {
		base = big.NewInt(1000)
	}
	scale := data.From(base.Exp(base, big.NewInt(int64(power)), nil))
	size := c.Operate("*", amount, scale)
	if decimal, ok := size.(float64); ok {
		return c.Filter("int", math.Trunc(decimal))
	}
	return size
}

func pathJoin(c *jinja.Call) data.Value {
	c.Keyword("use_posixpath", nil)
	parts := []string{path.Clean(bytesOf(c, c.Input))}
	for _, part := range c.Rest() {
		parts = append(parts, path.Clean(bytesOf(c, part)))
	}
	return path.Join(parts...)
}

func snakeCase(text string) string {
	var b strings.Builder
	letters := []rune(text)
	for i, r := range letters {
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(letters[i-1]) || i+1 < len(letters) && unicode.IsLower(letters[i+1])) {
			b.WriteByte('_')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return b.String()
}

func camelCase(c *jinja.Call) data.Value {
	c.Bind(0, "uppercamel")
	words := strings.Split(c.Text(c.Input), "_")
	for i, word := range words {
		if i > 0 || c.Flag(0, false) {
			words[i] = c.Text(c.Filter("capitalize", word))
		}
	}
	return strings.Join(words, "")
}

// tableToMap reads the lines of a table that the mysql client drew.
func tableToMap(c *jinja.Call) data.Value {
	c.Bind(1, "key")
	rows := new(data.Map)
	var headings []string
	for _, item := range c.Items(c.Input) {
		line := c.Text(item)
		cells := strings.Split(line, "|")
		switch {
		case strings.HasPrefix(line, "+") || len(cells) < 2:
		case headings == nil:
			headings = cells
		case len(cells) < len(headings)-1:
			c.Failf("a row has fewer cells than there are headings")
		default:
			row := new(data.Map)
			for i := 1; i < len(headings)-1; i++ {
				c.Store(row, strings.TrimSpace(headings[i]), numberIn(strings.TrimSpace(cells[i])))
			}
			key, ok := row.Lookup(c.Key(c.Args[0]))
			if !ok {
				c.Failf("the table has no column %q", c.Str(c.Args[0]))
			}
			rows.Set(key, row)
		}
	}
	return rows
}
