package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/xssh/xssh/data"
)

// shortestOutline is the length below which an outline would be found by chance.
const shortestOutline = 8

type span struct{ start, end int }

// forms finds secrets however they were quoted, escaped, encoded or folded. It looks for each usual spelling
// as it is, and for the spelling's outline, which is what survives any further quoting and folding.
type forms struct {
	spellings, outlines index
	short               map[string]bool
}

func (f *forms) add(secret string) {
	if len(secret) < ShortestInText {
		if f.short == nil {
			f.short = map[string]bool{}
		}
		f.short[secret] = true
		f.spellings.add(base64.StdEncoding.EncodeToString([]byte(secret)), secret)
		return
	}
	spellings := append(escaped(secret), encoded(secret)...)
	// A diff or a message may show some lines without the others.
	for line := range strings.Lines(secret) {
		if line = strings.TrimSpace(line); len(line) >= ShortestInText && line != secret {
			spellings = append(spellings, escaped(line)...)
		}
	}
	slices.Sort(spellings)
	for _, spelling := range slices.Compact(spellings) {
		f.spellings.add(spelling, secret)
		if short := outline(spelling, nil); len(short) >= shortestOutline {
			f.outlines.add(short, secret)
		}
	}
}

// find returns the places of the secrets that count.
func (f *forms) find(text string, counts func(secret string) bool) []span {
	spans := f.spellings.find(text, counts)
	if len(text) >= shortestOutline {
		if found := f.outlines.find(outline(text, nil), counts); found != nil {
			var offsets []int
			outline(text, &offsets)
			for _, place := range found {
				spans = append(spans, span{offsets[place.start], offsets[place.end-1] + 1})
			}
		}
	}
	if len(f.short) > 0 {
		spans = append(spans, wholeValues(text, func(value string) bool { return f.short[value] && counts(value) })...)
	}
	return spans
}

// wholeValues returns the wanted ones among a text's lines, and among the values of its lines such as key=value and key: "value".
func wholeValues(text string, wanted func(string) bool) (spans []span) {
	offset := 0
	for line := range strings.Lines(text) {
		starts := []int{0, strings.Index(line, "=") + 1, strings.Index(line, ": ") + 1}
		if line[0] == '+' || line[0] == '-' {
			starts = append(starts, 1)
		}
		for _, start := range starts {
			for _, value := range []string{strings.TrimSpace(line[start:]), strings.Trim(line[start:], " \t\r\n\"',;")} {
				if wanted(value) {
					at := offset + start + strings.Index(line[start:], value)
					spans = append(spans, span{at, at + len(value)})
				}
			}
		}
		offset += len(line)
	}
	return spans
}

// outline returns a text's letters and digits in lower case, less those of escapes such as \n and %2F.
// It notes where each came from, if offsets is not nil.
func outline(text string, offsets *[]int) string {
	isHex := func(c byte) bool { return strings.IndexByte("0123456789abcdefABCDEF", c) >= 0 }
	kept := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0:
			i++
			continue
		case c == '%' && i+2 < len(text) && isHex(text[i+1]) && isHex(text[i+2]):
			i += 2
			continue
		case 'A' <= c && c <= 'Z':
			c += 'a' - 'A'
		case c < 0x80 && (c < 'a' || c > 'z') && (c < '0' || c > '9'):
			continue
		}
		if kept = append(kept, c); offsets != nil {
			*offsets = append(*offsets, i)
		}
	}
	return string(kept)
}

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

// index finds any of many texts in one pass, and takes further ones without being built again.
type index struct {
	lengths map[string][]int    // by the first ShortestInText bytes
	secrets map[string][]string // those that each text stands for
}

func (x *index) add(text, secret string) {
	if len(text) < ShortestInText {
		return
	}
	if x.lengths == nil {
		x.lengths, x.secrets = map[string][]int{}, map[string][]string{}
	}
	if start := text[:ShortestInText]; !slices.Contains(x.lengths[start], len(text)) {
		x.lengths[start] = append(x.lengths[start], len(text))
	}
	x.secrets[text] = append(x.secrets[text], secret)
}

func (x *index) find(text string, counts func(secret string) bool) (spans []span) {
	for i := 0; i+ShortestInText <= len(text); i++ {
		for _, length := range x.lengths[text[i:i+ShortestInText]] {
			if end := i + length; end <= len(text) && slices.ContainsFunc(x.secrets[text[i:end]], counts) {
				spans = append(spans, span{i, end})
			}
		}
	}
	return spans
}
