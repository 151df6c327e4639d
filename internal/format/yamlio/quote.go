package yamlio

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
)

const lineBreaks = "\n\r\u0085\u2028\u2029"

func isBreak(r rune) bool { return strings.ContainsRune(lineBreaks, r) }

// printable follows libyaml, which escapes even emoji.
func (d *dumper) printable(r rune) bool {
	return r == '\n' || r >= ' ' && r <= '~' || d.style.AllowUnicode && r >= 0xA0 && r <= 0xFFFD && r != 0xFEFF
}

func fitsAsKey(v data.Value) bool {
	const longest = 128
	switch t := v.(type) {
	case string:
		return len(t) <= longest && !strings.ContainsAny(t, lineBreaks) && utf8.ValidString(t)
	case data.Bytes:
		return t == ""
	case data.Tuple:
		return len(t) == 0
	}
	return len(data.Repr(v)) <= longest
}

func (d *dumper) scalar(v data.Value, at place) {
	switch t := v.(type) {
	case nil:
		d.word("null")
	case bool:
		d.word(fmt.Sprint(t))
	case float64:
		d.word(floatText(t))
	case data.Bytes:
		d.binary(string(t), at)
	case string:
		switch {
		case !utf8.ValidString(t):
			d.binary(t, at)
		case d.needsEscapes(t):
			d.doubleQuoted(t, at)
		case needsQuotes(t, at.inFlow):
			d.word("'")
			d.folded(strings.ReplaceAll(t, "'", "''"), at)
			d.put("'")
		default:
			d.word("")
			d.folded(t, at)
		}
	default:
		d.word(data.Repr(v))
	}
}

func floatText(f float64) string {
	text := data.Repr(f)
	switch {
	case math.IsNaN(f):
		return ".nan"
	case math.IsInf(f, 0):
		return strings.Replace(text, "inf", ".inf", 1)
	case !strings.Contains(text, "."): // YAML 1.1 reads 1e+20 as text
		return strings.Replace(text, "e", ".0e", 1)
	}
	return text
}

// needsEscapes reports whether only double quotes can hold text. Folding would lose a space beside a line break.
func (d *dumper) needsEscapes(text string) bool {
	var previous rune
	for _, r := range text {
		if !d.printable(r) || r == ' ' && isBreak(previous) || previous == ' ' && isBreak(r) {
			return true
		}
		previous = r
	}
	return false
}

func needsQuotes(text string, inFlow bool) bool {
	if implicitTag(text) != "!!str" {
		return true
	}
	padded := text + " "
	return strings.ContainsAny(text[:1], " #,[]{}&*!|>'\"%@`") ||
		slices.ContainsFunc([]string{"---", "...", "- ", "? "}, func(start string) bool { return strings.HasPrefix(padded, start) }) ||
		strings.HasSuffix(text, " ") || strings.Contains(padded, ": ") || strings.Contains(text, " #") ||
		strings.ContainsAny(text, lineBreaks) || inFlow && strings.ContainsAny(text, ",?[]{}:")
}

// foldsAt reports whether the line should end in place of the space at text[i].
func (d *dumper) foldsAt(text string, i int, at place) bool {
	return d.full() && !at.simpleKey && i > 0 && i < len(text)-1 && text[i-1] != ' '
}

// folded writes a plain value, or the inside of single quotes.
func (d *dumper) folded(text string, at place) {
	indent, afterBreak := d.deeper(at), false
	for i, r := range text {
		switch {
		case r == ' ' && d.foldsAt(text, i, at) && text[i+1] != ' ':
			d.startLine(indent)
		case isBreak(r):
			if r == '\n' && !afterBreak { // a single line break would be read as a space
				d.endLine('\n')
			}
			d.endLine(r)
		default:
			if afterBreak {
				d.startLine(indent)
			}
			d.put(text[i : i+utf8.RuneLen(r)])
		}
		afterBreak = isBreak(r)
	}
	if afterBreak {
		d.startLine(indent)
	}
}

func (d *dumper) doubleQuoted(text string, at place) {
	d.word(`"`)
	for i, r := range text {
		switch {
		case r == ' ' && d.foldsAt(text, i, at):
			d.startLine(d.deeper(at))
			if text[i+1] == ' ' {
				d.put(`\`)
			}
		case !d.printable(r) || isBreak(r) || r == '"' || r == '\\':
			d.put(escape(r))
		default:
			d.put(text[i : i+utf8.RuneLen(r)])
		}
	}
	d.put(`"`)
}

// DoubleQuoted returns text as a scalar in double quotes, in ASCII and on one line.
func DoubleQuoted(text string) string {
	var d dumper
	d.afterSpace = true
	d.doubleQuoted(text, place{simpleKey: true})
	return d.out.String()
}

func escape(r rune) string {
	const characters, letters = "\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029", `0abtnvfre"\N_LP`
	switch i := slices.Index([]rune(characters), r); {
	case i >= 0:
		return `\` + letters[i:i+1]
	case r <= 0xFF:
		return fmt.Sprintf(`\x%02X`, r)
	case r <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, r)
	}
	return fmt.Sprintf(`\U%08X`, r)
}

func (d *dumper) binary(raw string, at place) {
	const bytesPerLine = 57
	var lines []string
	for chunk := range slices.Chunk([]byte(raw), bytesPerLine) {
		lines = append(lines, base64.StdEncoding.EncodeToString(chunk))
	}
	d.word("!!binary")
	if raw == "" || at.inFlow {
		d.doubleQuoted(strings.Join(append(lines, ""), "\n"), at)
		return
	}
	d.word("|")
	for _, line := range lines {
		d.startLine(d.deeper(at))
		d.put(line)
	}
	d.endLine('\n')
	d.afterSpace = true
}
