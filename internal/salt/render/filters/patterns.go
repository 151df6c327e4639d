package filters

import (
	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/compat/glob"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/format/jinja"
)

func patternFilters() table {
	return table{
		"regex_escape": onText(pyre.Escape), "regex_search": groups(false), "regex_match": groups(true),
		"regex_replace": func(c *jinja.Call) data.Value {
			c.Bind(2, "rgx", "val", "ignorecase", "multiline")
			text, with, size := c.Text(c.Input), c.Text(c.Args[1]), 0
			replaced, _, err := compile(c, 2).SubFunc(func(m *pyre.Match) (string, error) {
				expanded, err := m.Expand(with)
				size = c.Grow(size, len(expanded))
				return expanded, err
			}, text, 0)
			c.Check(err)
			return replaced
		},
		"check_whitelist_blacklist": func(c *jinja.Call) data.Value {
			c.Bind(0, "whitelist", "blacklist")
			return (!c.Flag(0, false) || matchesAny(c, c.Arg(0, nil))) && (!c.Flag(1, false) || !matchesAny(c, c.Arg(1, nil)))
		},
	}
}

// compile compiles the first argument, with the two flags that start at a position.
func compile(c *jinja.Call, flagsAt int) *pyre.Regexp {
	var flags pyre.Flags
	if c.Flag(flagsAt, false) {
		flags |= pyre.IgnoreCase
	}
	if c.Flag(flagsAt+1, false) {
		flags |= pyre.Multiline
	}
	pattern, err := pyre.Compile(c.Text(c.Args[0]), flags)
	c.Check(err)
	return pattern
}

func firstMatch(c *jinja.Call, atStart bool) *pyre.Match {
	c.Bind(1, "rgx", "ignorecase", "multiline")
	find := (*pyre.Regexp).Search
	if atStart {
		find = (*pyre.Regexp).Match
	}
	m, err := find(compile(c, 1), c.Text(c.Input))
	c.Check(err)
	return m
}

func groups(atStart bool) jinja.Func {
	return func(c *jinja.Call) data.Value {
		m := firstMatch(c, atStart)
		if m == nil {
			return nil
		}
		if groups := m.Groups(); len(groups) > 0 {
			return data.Tuple(groups)
		}
		whole, _ := m.Group(0)
		return data.Tuple{whole}
	}
}

// matchesAny takes each pattern both as a glob and as a regular expression.
func matchesAny(c *jinja.Call, patterns data.Value) bool {
	if jinja.Is[string](patterns) {
		patterns = data.Tuple{patterns}
	}
	text := c.Text(c.Input)
	for _, pattern := range c.Items(patterns) {
		if glob.Match(c.Text(pattern), text) {
			return true
		}
		if re, err := pyre.Compile(`\A`+c.Text(pattern)+`\Z`, 0); err == nil {
			m, err := re.Match(text)
			if c.Check(err); m != nil {
				return true
			}
		}
	}
	return false
}
