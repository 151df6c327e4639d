package jinja

import (
	"html"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
)

func htmlFilters() map[string]Func {
	escape := func(c *Call) Value {
		c.Bind(0)
		return c.run.escaped(c.keepMarkup(c.Str(c.Input)))
	}
	return map[string]Func{
		"escape": escape, "e": escape, "striptags": stripTags, "xmlattr": xmlAttributes, "urlencode": urlEncode, "urlize": urlize,
		"forceescape": func(c *Call) Value {
			c.Bind(0)
			return c.run.escaped(c.Str(c.Input))
		},
		"safe": func(c *Call) Value {
			c.Bind(0)
			return Markup(c.Str(c.Input))
		},
	}
}

func (r *run) escapeHTML(text string) string {
	text = html.EscapeString(text)
	r.makeText(len(text))
	return text
}

func (r *run) escaped(v Value) Markup {
	if safe, ok := v.(Markup); ok {
		return safe
	}
	return Markup(r.escapeHTML(r.str(v)))
}

func stripTags(c *Call) Value {
	c.Bind(0)
	text := c.Str(c.Input)
	for _, pair := range [][2]string{{"<!--", "-->"}, {"<", ">"}} {
		var kept strings.Builder
		for {
			before, rest, _ := strings.Cut(text, pair[0])
			_, after, closed := strings.Cut(rest, pair[1])
			if !closed {
				break
			}
			kept.WriteString(before)
			text = after
		}
		text = kept.String() + text
	}
	return html.UnescapeString(strings.Join(strings.FieldsFunc(text, isSpace), " "))
}

func xmlAttributes(c *Call) Value {
	c.Bind(0, "autospace")
	var attributes []string
	for key, value := range c.Map(c.Input).All() {
		if value == nil || IsUndefined(value) {
			continue
		}
		if strings.ContainsAny(c.Text(key), " \t\n\r\f\v/>=") {
			c.Failf("%q cannot be the name of an attribute", key)
		}
		attributes = append(attributes, string(c.run.escaped(key)+`="`+c.run.escaped(value)+`"`))
	}
	if len(attributes) > 0 && c.Flag(0, true) {
		attributes[0] = " " + attributes[0]
	}
	return c.run.printed(c.run.join(attributes, " "))
}

func urlEncode(c *Call) Value {
	c.Bind(0)
	quote := func(v Value) string {
		if raw, ok := v.(data.Bytes); ok {
			v = string(raw)
		}
		return url.QueryEscape(c.Str(v))
	}
	pairs := c.Input
	if m, ok := pairs.(*data.Map); ok {
		pairs = &series{kind: itemsKind, of: m}
	} else if Is[string](pairs) || !IsIterable(pairs) {
		return strings.NewReplacer("+", "%20", "%2F", "/").Replace(quote(pairs))
	}
	var fields []string
	for _, item := range c.Items(pairs) {
		pair := c.Items(item)
		if len(pair) != 2 {
			c.Failf("needs text, a map or a list of pairs")
		}
		fields = append(fields, c.run.join([]string{quote(pair[0]), quote(pair[1])}, "="))
	}
	return c.run.join(fields, "&")
}

type linkPatterns struct{ word, web, mail *regexp.Regexp }

var links = sync.OnceValue(func() linkPatterns {
	const (
		label   = `[\pL\pN_%-]`
		named   = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--[\w%]{2,59})`
		bare    = `(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		address = `https?://(\d{1,3}(\.\d{1,3}){3}|\[([\da-f]{0,4}:){2}([\da-f]{0,4}:?){1,6}\])`
	)
	return linkPatterns{
		word: regexp.MustCompile(`((?:[(<]|&lt;)*)(\S+?)((?:[)>.,]|&gt;)*)(\s|$)`),
		web:  regexp.MustCompile(`(?i)^(` + named + `|` + bare + `|` + address + `)(:\d{1,5})?([/?#]\S*)?$`),
		mail: regexp.MustCompile(`^[^@:\s][^:\s]*@\w[\w.-]*\.\w+$`),
	}
})

func urlize(c *Call) Value {
	c.Bind(0, "trim_url_limit", "nofollow", "target", "rel", "extra_schemes")
	relations := []Value{"noopener"}
	if c.Flag(1, false) {
		relations = append(relations, "nofollow")
	}
	if c.Flag(3, false) {
		relations = append(relations, textItems(strings.Fields(c.Text(c.Args[3])))...)
	}
	var names []string
	for _, name := range c.Sorted(c.run.newSet(relations).all(), nil, false) {
		names = append(names, c.Str(name))
	}
	attributes := ` rel="` + c.run.escapeHTML(strings.Join(names, " ")) + `"`
	if c.Flag(2, false) {
		attributes += ` target="` + string(c.run.escaped(c.Args[2])) + `"`
	}
	text := string(c.run.escaped(c.keepMarkup(c.Str(c.Input))))
	c.run.spend(len(text))
	size := 0
	return c.run.printed(links().word.ReplaceAllStringFunc(text, func(word string) string {
		parts := links().word.FindStringSubmatch(word)
		core, tail := parts[2], parts[3]
		// A bracket that closes one inside the address belongs to it.
		for range strings.Count(core, "(") - strings.Count(core, ")") {
			if end := strings.IndexByte(tail, ')') + 1; end > 0 {
				core, tail = core+tail[:end], tail[end:]
			}
		}
		word = parts[1] + link(c, core, attributes) + tail + parts[4]
		size += len(word)
		checkTextSize(size)
		return word
	}))
}

func link(c *Call, word, attributes string) string {
	anchor := func(target, attributes, label string) string {
		return `<a href="` + target + `"` + attributes + ">" + label + "</a>"
	}
	if links().web.MatchString(word) {
		target, label := word, word
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			target = "https://" + word
		}
		if limit := c.Arg(0, nil); limit != nil && width(word) > c.Int(limit) {
			label = word[:byteOffset(word, c.Int(limit))] + "..."
		}
		return anchor(target, attributes, label)
	}
	if address := strings.TrimPrefix(word, "mailto:"); links().mail.MatchString(address) && !strings.HasPrefix(word, "www.") {
		return anchor("mailto:"+address, "", address)
	}
	if c.Flag(4, false) {
		for _, scheme := range c.Items(c.Args[4]) {
			if rest, ok := strings.CutPrefix(word, c.Text(scheme)); ok && rest != "" {
				return anchor(word, attributes, word)
			}
		}
	}
	return word
}
