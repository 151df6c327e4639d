package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/xssh/xssh/data"
)

// escaped returns a text as it stands in a URL, in XML, and in the quotes of JSON, YAML, Python and the shell.
func escaped(text string) []string {
	query, repr := url.QueryEscape(text), data.Repr(text)
	path := strings.ReplaceAll(query, "+", "%20")
	xml := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(text)
	all := []string{
		text, repr[1 : len(repr)-1], query, path, strings.ReplaceAll(path, "%2F", "/"),
		xml, html.EscapeString(text), strings.ReplaceAll(xml, `"`, "&quot;"),
		strings.NewReplacer(`"`, "&quot;", "'", "&#x27;").Replace(xml), strings.NewReplacer(`"`, "&quot;", "'", "&apos;").Replace(xml),
		strings.ReplaceAll(text, "'", "''"), strings.ReplaceAll(text, "'", `'"'"'`), strings.ReplaceAll(text, "'", `'\''`),
	}
	for _, escape := range []func(rune) string{
		func(r rune) string { return string(r) }, asJSON, asYAML, asUTF8,
		func(r rune) string { // YAML that allows Unicode
			if r >= 0xa0 && r <= 0xffff {
				return string(r)
			}
			return asYAML(r)
		},
		func(r rune) string { // JSON that is safe in HTML
			if strings.ContainsRune("<>&'", r) {
				return fmt.Sprintf(`\u%04x`, r)
			}
			return asJSON(r)
		},
	} {
		all = append(all, backslashed(text, escape))
	}
	return all
}

var backslashes = map[rune]string{'"': `\"`, '\\': `\\`, '\n': `\n`, '\r': `\r`, '\t': `\t`}

func backslashed(text string, escape func(rune) string) string {
	var b strings.Builder
	for _, r := range text {
		if usual, ok := backslashes[r]; ok {
			b.WriteString(usual)
		} else {
			b.WriteString(escape(r))
		}
	}
	return b.String()
}

func isPlain(r rune) bool { return ' ' <= r && r <= '~' }

func asJSON(r rune) string {
	if isPlain(r) {
		return string(r)
	}
	var b strings.Builder
	for _, unit := range utf16.AppendRune(nil, r) {
		fmt.Fprintf(&b, `\u%04x`, unit)
	}
	return b.String()
}

func asYAML(r rune) string {
	switch {
	case isPlain(r):
		return string(r)
	case r <= 0xff:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xffff:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

// asUTF8 is how Python shows bytes.
func asUTF8(r rune) string {
	if isPlain(r) {
		return string(r)
	}
	var b strings.Builder
	for _, c := range []byte(string(r)) {
		fmt.Fprintf(&b, `\x%02x`, c)
	}
	return b.String()
}

// encoded returns a text in hex and in base64: alone, and at each of the three offsets that it can have in a longer one.
func encoded(text string) []string {
	all := []string{hex.EncodeToString([]byte(text))}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		all = append(all, encoding.EncodeToString([]byte(text)), encoding.EncodeToString([]byte(text+"\n")))
		for offset := range 3 {
			shifted := encoding.EncodeToString(append(make([]byte, offset), text...))
			all = append(all, shifted[(offset*8+5)/6:(offset+len(text))*8/6])
		}
	}
	return all
}
