package jinja

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
)

func textMethods() map[string]Func {
	return map[string]Func{
		"lower": mapText(lower), "upper": mapText(upper), "capitalize": mapText(capitalize), "title": mapText(title),
		"swapcase": mapText(swapCase), "casefold": mapText(func(s string) string { return lower(upper(s)) }),
		"strip":  strip(strings.TrimFunc),
		"lstrip": strip(strings.TrimLeftFunc),
		"rstrip": strip(strings.TrimRightFunc),
		"split":  split(false), "rsplit": split(true), "partition": partition(false), "rpartition": partition(true),
		"startswith": hasAffix(strings.HasPrefix), "endswith": hasAffix(strings.HasSuffix),
		"removeprefix": removeAffix(strings.TrimPrefix), "removesuffix": removeAffix(strings.TrimSuffix),
		"find": find(strings.Index, false), "rfind": find(strings.LastIndex, false),
		"index": find(strings.Index, true), "rindex": find(strings.LastIndex, true),
		"ljust": justify('<'), "rjust": justify('>'), "center": justify('^'),
		"zfill": zeroFill, "expandtabs": expandTabs, "encode": encode, "translate": translate, "maketrans": makeTranslation,
		"isalpha": allRunes(unicode.IsLetter), "isdecimal": allRunes(unicode.IsDigit), "isnumeric": allRunes(unicode.IsNumber),
		"isdigit": allRunes(func(r rune) bool { return unicode.IsDigit(r) || strings.ContainsRune("¹²³⁰⁴⁵⁶⁷⁸⁹", r) }),
		"isalnum": allRunes(func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }),
		"isspace": allRunes(isSpace), "islower": testText(isLower), "isupper": testText(isUpper),
		"istitle":     testText(func(s string) bool { return strings.ContainsFunc(s, isCased) && title(s) == s }),
		"isascii":     testText(func(s string) bool { return every(s, func(r rune) bool { return r < utf8.RuneSelf }) }),
		"isprintable": testText(func(s string) bool { return every(s, unicode.IsPrint) }),
		"isidentifier": testText(func(s string) bool {
			return s != "" && every(s, isNameRune) && !strings.ContainsAny(s[:1], decimalDigits)
		}),
		"count": func(c *Call) Value {
			c.Bind(1, "sub", "start", "end")
			part := c.Text(c.Args[0])
			if text, _, ok := window(c); ok {
				return int64(strings.Count(text, part))
			}
			return int64(0)
		},
		"replace": func(c *Call) Value {
			c.Bind(2, "old", "new", "count")
			return c.keepMarkup(c.replace(c.Text(c.Input), c.Text(c.Args[0]), c.Text(c.Args[1]), c.IntArg(2, -1)))
		},
		"join": func(c *Call) Value {
			c.Bind(1, "iterable")
			items := c.Items(c.Args[0])
			texts := make([]string, len(items))
			for i, item := range items {
				texts[i] = c.Text(item)
			}
			return c.run.join(texts, c.Text(c.Input))
		},
		"splitlines": func(c *Call) Value {
			c.Bind(0, "keepends")
			return c.textList(splitLines(c.Text(c.Input), c.Flag(0, false)))
		},
		"format": func(c *Call) Value {
			return (&braceFormat{Call: c, named: c.KeywordMap()}).expand(c.Text(c.Input), 0)
		},
		"format_map": func(c *Call) Value {
			c.Bind(1, "mapping")
			named := c.Map(c.Args[0])
			c.Args = nil
			return (&braceFormat{Call: c, named: named}).expand(c.Text(c.Input), 0)
		},
	}
}

func (c *Call) textList(texts []string) Value {
	c.Reserve(len(texts))
	return listOf(textItems(texts))
}

func (c *Call) replace(text, old, with string, count int) string {
	if len(with) > len(old) {
		found := strings.Count(text, old)
		if count >= 0 {
			found = min(found, count)
		}
		checkTextSize(len(text) + product(found, len(with)-len(old)))
	}
	return strings.Replace(text, old, with, count)
}

// mapText makes a method or filter, without arguments, of a function on text.
func mapText(change func(string) string) Func {
	return func(c *Call) Value {
		c.Bind(0)
		return c.keepMarkup(change(c.Str(c.Input)))
	}
}

func testText(test func(string) bool) Func {
	return func(c *Call) Value {
		c.Bind(0)
		return test(c.Str(c.Input))
	}
}

func every(text string, test func(rune) bool) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !test(r) })
}

func allRunes(test func(rune) bool) Func {
	return testText(func(s string) bool { return s != "" && every(s, test) })
}

func isCased(r rune) bool { return unicode.IsUpper(r) || unicode.IsLower(r) || unicode.IsTitle(r) }

func isLower(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLower) && !strings.ContainsFunc(s, unicode.IsUpper)
}

func isUpper(s string) bool {
	return strings.ContainsFunc(s, unicode.IsUpper) && !strings.ContainsFunc(s, unicode.IsLower)
}

func lower(s string) string { return strings.ToLower(s) }
func upper(s string) string { return strings.ReplaceAll(strings.ToUpper(s), "ß", "SS") }

func capitalize(s string) string {
	first := byteOffset(s, 1)
	return strings.ToTitle(s[:first]) + lower(s[first:])
}

func title(s string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		change := unicode.ToTitle
		if inWord {
			change = unicode.ToLower
		}
		inWord = isCased(r)
		return change(r)
	}, s)
}

func swapCase(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsUpper(r) {
			return unicode.ToLower(r)
		}
		return unicode.ToUpper(r)
	}, s)
}

func strip(trim func(string, func(rune) bool) string) Func {
	return func(c *Call) Value {
		c.Bind(0, "chars")
		unwanted := isSpace
		if given := c.Arg(0, nil); given != nil {
			characters := c.Text(given)
			unwanted = func(r rune) bool { return strings.ContainsRune(characters, r) }
		}
		return c.keepMarkup(trim(c.Str(c.Input), unwanted))
	}
}

func (c *Call) separator(v Value) string {
	separator := c.Text(v)
	if separator == "" {
		c.Failf("the separator is empty")
	}
	return separator
}

func split(fromRight bool) Func {
	return func(c *Call) Value {
		c.Bind(0, "sep", "maxsplit")
		text, limit, separator := c.Text(c.Input), c.IntArg(1, -1), ""
		if given := c.Arg(0, nil); given != nil {
			separator = c.separator(given)
		}
		var parts []Value
		for more := true; more; limit-- {
			var part string
			switch {
			case separator == "" && fromRight:
				text = trimRightSpace(text)
				rest := strings.TrimRightFunc(text, func(r rune) bool { return limit == 0 || !isSpace(r) })
				part, text = text[len(rest):], rest
			case separator == "":
				text = trimLeftSpace(text)
				rest := strings.TrimLeftFunc(text, func(r rune) bool { return limit == 0 || !isSpace(r) })
				part, text = text[:len(text)-len(rest)], rest
			case limit == 0:
				part, more = text, false
			case fromRight:
				text, part, more = cutLast(text, separator)
			default:
				part, text, more = strings.Cut(text, separator)
			}
			if separator == "" && part == "" {
				break
			}
			parts = c.Append(parts, part)
		}
		if fromRight {
			slices.Reverse(parts)
		}
		return listOf(parts)
	}
}

func cutLast(text, separator string) (before, after string, found bool) {
	if i := strings.LastIndex(text, separator); i >= 0 {
		return text[:i], text[i+len(separator):], true
	}
	return "", text, false
}

func partition(fromRight bool) Func {
	cut := strings.Cut
	if fromRight {
		cut = cutLast
	}
	return func(c *Call) Value {
		c.Bind(1, "sep")
		separator := c.separator(c.Args[0])
		before, after, found := cut(c.Text(c.Input), separator)
		if !found {
			separator = ""
		}
		return data.Tuple{before, separator, after}
	}
}

func splitLines(text string, keepEnds bool) (lines []string) {
	for text != "" {
		line, rest := cutAny(text, "\n\r\v\f\x1c\x1d\x1e\u0085\u2028\u2029")
		end := byteOffset(rest, 1)
		if strings.HasPrefix(rest, "\r\n") {
			end = 2
		}
		if keepEnds {
			line = text[:len(line)+end]
		}
		lines, text = append(lines, line), rest[end:]
		checkItemCount(len(lines))
	}
	return lines
}

// window returns the part of the input between the start and end arguments, and where it starts.
func window(c *Call) (text string, start int, ok bool) {
	text = c.Text(c.Input)
	if len(c.Args) == 1 {
		return text, 0, true
	}
	size := width(text)
	start, count, _ := span(size, [3]Value{c.Arg(1, nil), c.Arg(2, nil)})
	_, end, _ := span(size, [3]Value{nil, c.Arg(2, nil)})
	asked, _ := toIndex(c.Arg(1, nil))
	text = text[byteOffset(text, start):]
	return text[:byteOffset(text, count)], start, max(asked, start) <= end
}

func hasAffix(has func(text, affix string) bool) Func {
	return func(c *Call) Value {
		c.Bind(1, "affix", "start", "end")
		text, _, ok := window(c)
		affixes, several := c.Args[0].(data.Tuple)
		if !several {
			affixes = c.Args[:1]
		}
		return slices.ContainsFunc(affixes, func(affix Value) bool { return has(text, c.Text(affix)) && ok })
	}
}

func removeAffix(remove func(text, affix string) string) Func {
	return func(c *Call) Value {
		c.Bind(1, "affix")
		return remove(c.Text(c.Input), c.Text(c.Args[0]))
	}
}

func find(index func(text, part string) int, required bool) Func {
	return func(c *Call) Value {
		c.Bind(1, "sub", "start", "end")
		text, start, ok := window(c)
		if i := index(text, c.Text(c.Args[0])); ok && i >= 0 {
			return int64(start + width(text[:i]))
		}
		if required {
			c.Failf("the text was not found")
		}
		return int64(-1)
	}
}

func justify(align byte) Func {
	return func(c *Call) Value {
		c.Bind(1, "width", "fillchar")
		l := layout{align: align, width: c.Int(c.Args[0]), fill: c.Text(c.Arg(1, " "))}
		if width(l.fill) != 1 {
			c.Failf("the filling must be one character")
		}
		return c.run.justify(c.Text(c.Input), l)
	}
}

func (r *run) justify(text string, l layout) string {
	// Python's center puts the odd space on the left when the width is odd.
	if room := l.width - width(text); l.align == '^' && room > 0 && room&l.width&1 == 1 {
		text = l.fill + text
	}
	return r.pad("", text, l)
}

func zeroFill(c *Call) Value {
	c.Bind(1, "width")
	sign, digits := cutSign(c.Text(c.Input))
	return c.run.pad(sign, digits, layout{align: '=', fill: "0", width: c.Int(c.Args[0])})
}

func expandTabs(c *Call) Value {
	c.Bind(0, "tabsize")
	text, size := c.Text(c.Input), c.IntArg(0, 8)
	checkTextSize(len(text) + product(strings.Count(text, "\t"), size))
	return ExpandTabs(text, size)
}

func makeTranslation(c *Call) Value {
	c.Bind(1, "x", "y", "z")
	table := new(data.Map)
	if len(c.Args) == 1 {
		for key, value := range c.Map(c.Args[0]).All() {
			if text, ok := key.(string); ok && width(text) == 1 {
				key = int64([]rune(text)[0])
			}
			table.Set(c.Int(key), value)
		}
		return table
	}
	from, to := []rune(c.Text(c.Args[0])), []rune(c.Text(c.Args[1]))
	if len(from) != len(to) {
		c.Failf("the first two arguments must be equally long")
	}
	for i, r := range from {
		table.Set(r, to[i])
	}
	for _, r := range c.Text(c.Arg(2, "")) {
		table.Set(r, nil)
	}
	return table
}

func translate(c *Call) Value {
	c.Bind(1, "table")
	table := c.Map(c.Args[0])
	var b strings.Builder
	for _, r := range c.Text(c.Input) {
		switch with, ok := table.Lookup(int64(r)); {
		case !ok:
			b.WriteRune(r)
		case isInteger(with):
			b.WriteString(character(toBig(with)))
		case with != nil:
			b.WriteString(c.Text(with))
			checkTextSize(b.Len())
		}
	}
	return b.String()
}
