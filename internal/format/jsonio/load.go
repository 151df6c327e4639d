// Package jsonio reads and writes JSON as Python's json module does.
// encoding/json loses the order and lines of keys, refuses NaN, and writes other text.
package jsonio

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/diag"
)

const (
	maxDepth  = 500
	maxDigits = 4300 // Python's limit too: converting longer integers takes quadratic time
)

// Load parses one document, keeping key order. An error is a *diag.Error at name and a line of text.
// As in Python, NaN and Infinity are numbers, and the last of a repeated key wins.
func Load(name, text string) (data.Value, error) {
	return Loader{}.Load(name, text)
}

// Loader is a stricter or more literal way to load.
type Loader struct {
	RefuseRepeats bool // a repeated key is an error
	// Number, if set, returns what stands for a number that was written as text.
	Number func(value data.Value, text string) data.Value
}

// Load is [Load] under the loader's settings.
func (l Loader) Load(name, text string) (data.Value, error) {
	p := parser{Loader: l, name: name, rest: strings.TrimPrefix(text, "\ufeff"), line: 1} // as file.read leaves it
	value, err := p.value(0)
	if err != nil {
		return nil, err
	}
	if p.skipSpace(); p.rest != "" {
		return nil, p.expected("the end of the text")
	}
	return value, nil
}

type parser struct {
	Loader
	name, rest string
	line       int
}

func (p *parser) errorf(format string, args ...any) error {
	return diag.Errorf(diag.Pos{File: p.name, Line: p.line}, "invalid JSON: "+format, args...)
}

func (p *parser) expected(what string) error {
	if p.rest == "" {
		return p.errorf("expected %s, but the text ends", what)
	}
	found, _ := utf8.DecodeRuneInString(p.rest)
	return p.errorf("expected %s, found %q", what, found)
}

func (p *parser) skipSpace() {
	for ; p.rest != ""; p.rest = p.rest[1:] {
		switch p.rest[0] {
		case '\n':
			p.line++
		case ' ', '\t', '\r':
		default:
			return
		}
	}
}

// take consumes a token if it is next.
func (p *parser) take(token string) (ok bool) {
	p.skipSpace()
	p.rest, ok = strings.CutPrefix(p.rest, token)
	return ok
}

func (p *parser) value(depth int) (data.Value, error) {
	switch {
	case depth > maxDepth:
		return nil, p.errorf("nested deeper than the limit of %d levels", maxDepth)
	case p.take(`"`):
		return p.text()
	case p.take("{"):
		return p.object(depth)
	case p.take("["):
		return p.array(depth)
	case p.take("true"):
		return true, nil
	case p.take("false"):
		return false, nil
	case p.take("null"):
		return nil, nil
	case p.take("NaN"):
		return math.NaN(), nil
	case p.take("Infinity"):
		return math.Inf(1), nil
	case p.take("-Infinity"):
		return math.Inf(-1), nil
	}
	start := p.rest
	number, err := p.number()
	if err == nil && p.Number != nil {
		number = p.Number(number, start[:len(start)-len(p.rest)])
	}
	return number, err
}

func (p *parser) object(depth int) (data.Value, error) {
	m := new(data.Map)
	for !p.take("}") {
		if m.Len() > 0 && !p.take(",") {
			return nil, p.expected("',' or '}'")
		}
		if !p.take(`"`) {
			return nil, p.expected("a key in double quotes")
		}
		line := p.line
		key, err := p.text()
		if err != nil {
			return nil, err
		}
		if p.RefuseRepeats && m.Has(key) {
			return nil, diag.Errorf(diag.Pos{File: p.name, Line: line}, "conflicting ID '%s': the key is already on line %d", key, m.Line(key))
		}
		if !p.take(":") {
			return nil, p.expected("':'")
		}
		value, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		m.SetAt(key, value, line)
	}
	return m, nil
}

func (p *parser) array(depth int) (data.Value, error) {
	list := new(data.List)
	for !p.take("]") {
		if len(list.Items) > 0 && !p.take(",") {
			return nil, p.expected("',' or ']'")
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		list.Items = append(list.Items, item)
	}
	return list, nil
}

// digitsAfter returns what follows a prefix and one or more digits, or all of text if it does not start so.
func digitsAfter(text string, prefixes ...string) string {
	for _, prefix := range prefixes {
		if digits, ok := strings.CutPrefix(text, prefix); ok {
			if rest := strings.TrimLeft(digits, "0123456789"); len(rest) < len(digits) {
				return rest
			}
		}
	}
	return text
}

func (p *parser) number() (data.Value, error) {
	afterInteger, isZero := strings.CutPrefix(strings.TrimPrefix(p.rest, "-"), "0")
	if !isZero {
		afterInteger = digitsAfter(p.rest, "-", "")
	}
	if len(afterInteger) == len(p.rest) {
		return nil, p.expected("a value")
	}
	rest := digitsAfter(digitsAfter(afterInteger, "."), "e", "E", "e+", "E+", "e-", "E-")
	text := p.rest[:len(p.rest)-len(rest)]
	p.rest = rest
	if len(rest) < len(afterInteger) {
		f, _ := strconv.ParseFloat(text, 64) // out of range is infinity, as in Python
		return f, nil
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	if len(text) > maxDigits {
		return nil, p.errorf("an integer has more than %d digits", maxDigits)
	}
	n, _ := new(big.Int).SetString(text, 10)
	return n, nil
}

const escapeLetters, escapedBytes = `"\bfnrt/`, "\"\\\b\f\n\r\t/"

// text reads a string whose opening quote has been taken.
func (p *parser) text() (string, error) {
	var b strings.Builder
	for {
		end := strings.IndexFunc(p.rest, func(r rune) bool { return r == '"' || r == '\\' || r < ' ' })
		if end < 0 {
			return "", p.errorf("a string is not closed")
		}
		plain, stop := p.rest[:end], p.rest[end]
		p.rest = p.rest[end+1:]
		switch {
		case stop == '"' && b.Len() == 0:
			return plain, nil
		case stop == '"':
			return b.String() + plain, nil
		case stop != '\\':
			return "", p.errorf("the control character %q in a string must be escaped", stop)
		}
		r, ok := p.escape()
		if !ok {
			return "", p.errorf("a backslash in a string does not start a valid escape")
		}
		b.WriteString(plain)
		b.WriteRune(r)
	}
}

// escape reads what follows a backslash.
func (p *parser) escape() (rune, bool) {
	if p.rest == "" {
		return 0, false
	}
	if i := strings.IndexByte(escapeLetters, p.rest[0]); i >= 0 {
		p.rest = p.rest[1:]
		return rune(escapedBytes[i]), true
	}
	r, rest, ok := codeUnit(p.rest, "u")
	p.rest = rest
	if low, rest, paired := codeUnit(rest, `\u`); paired && utf16.DecodeRune(r, low) != utf8.RuneError {
		r, p.rest = utf16.DecodeRune(r, low), rest
	}
	return r, ok
}

func codeUnit(text, prefix string) (unit rune, rest string, ok bool) {
	digits, ok := strings.CutPrefix(text, prefix)
	if !ok || len(digits) < 4 {
		return 0, text, false
	}
	n, err := strconv.ParseUint(digits[:4], 16, 16)
	return rune(n), digits[4:], err == nil
}
