package jinja

import (
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
)

func textFilters() map[string]Func {
	return map[string]Func{
		"lower": mapText(lower), "upper": mapText(upper), "capitalize": mapText(capitalize), "title": mapText(titleWords),
		"string": mapText(func(s string) string { return s }), "trim": strip(strings.TrimFunc),
		"indent": indent, "truncate": truncateText, "wordwrap": wordWrap,
		"center": func(c *Call) Value {
			c.Bind(0, "width")
			return c.keepMarkup(c.run.justify(c.Str(c.Input), layout{align: '^', fill: " ", width: c.IntArg(0, 80)}))
		},
		"replace": func(c *Call) Value {
			c.Bind(2, "old", "new", "count")
			count := -1
			if given := c.Arg(2, nil); given != nil {
				count = c.Int(given)
			}
			return c.replace(c.Str(c.Input), c.Str(c.Args[0]), c.Str(c.Args[1]), count)
		},
		"format": func(c *Call) Value {
			var operand Value = data.Tuple(c.Args)
			if len(c.Keywords) > 0 {
				if operand = c.KeywordMap(); len(c.Args) > 0 {
					c.Failf("takes arguments by position or by name, but not both")
				}
			}
			return c.keepMarkup(c.run.percent(c.Str(c.Input), operand, c.markup))
		},
		"wordcount": func(c *Call) Value {
			c.Bind(0)
			count := int64(0)
			for range strings.FieldsFuncSeq(c.Str(c.Input), func(r rune) bool { return !isWordRune(r) }) {
				count++
			}
			return count
		},
	}
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }

// titleWords differs from Python's title in that an apostrophe or a digit does not start a word.
func titleWords(text string) string {
	starts := true
	return strings.Map(func(r rune) rune {
		change := unicode.ToLower
		if starts {
			change = unicode.ToUpper
		}
		starts = isSpace(r) || strings.ContainsRune("-({[<", r)
		return change(r)
	}, text)
}

func indent(c *Call) Value {
	c.Bind(0, "width", "first", "blank")
	margin, ok := c.Arg(0, nil).(string)
	if !ok {
		margin = c.run.repeatText(" ", c.IntArg(0, 4))
	}
	first, blank := c.Flag(1, false), c.Flag(2, false)
	var b strings.Builder
	for i, line := range splitLines(c.Text(c.Input)+"\n", false) {
		if i > 0 {
			b.WriteByte('\n')
		}
		if i == 0 && first || i > 0 && (blank || line != "") {
			b.WriteString(margin)
		}
		b.WriteString(line)
		checkTextSize(b.Len())
	}
	return c.keepMarkup(b.String())
}

func truncateText(c *Call) Value {
	c.Bind(0, "length", "killwords", "end", "leeway")
	limit, end, leeway := c.IntArg(0, 255), c.Text(c.Arg(2, "...")), 5
	if given := c.Arg(3, nil); given != nil {
		leeway = c.Int(given)
	}
	if limit < width(end) || leeway < 0 {
		c.Failf("the length must leave room for the end, and the leeway cannot be negative")
	}
	if size, ok := length(c.Input); ok && size <= limit+leeway {
		return c.Input
	}
	text := c.Text(c.Input)
	text = text[:byteOffset(text, limit-width(end))]
	if before, _, found := cutLast(text, " "); found && !c.Flag(1, false) {
		text = before
	}
	return text + end
}

func wordWrap(c *Call) Value {
	c.Bind(0, "width", "break_long_words", "wrapstring", "break_on_hyphens")
	w := Wrapper{Width: c.IntArg(0, 79), BreakWords: c.Flag(1, true), BreakHyphens: c.Flag(3, true)}
	separator := c.run.Syntax.withDefaults().Newline
	if given := c.Arg(2, nil); given != nil {
		separator = c.Text(given)
	}
	var paragraphs []string
	for _, line := range splitLines(c.Text(c.Input), false) {
		if w.Width < 1 {
			c.Failf("the width must be positive")
		}
		c.Reserve(len(line))
		paragraphs = append(paragraphs, c.run.join(w.Wrap(line), separator))
	}
	return c.run.join(paragraphs, separator)
}
