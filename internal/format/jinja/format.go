package jinja

import (
	"cmp"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/xssh/xssh/data"
)

// layout is a format specification, of either of Python's two notations.
type layout struct {
	fill             string
	align            byte // one of <>^=, or 0
	sign             byte // + or a space, or 0
	alternate, zero  bool
	grouping         string
	width, precision int // precision is -1 if not given
	verb             byte
}

// cutCount takes the number at the start of a text, or -1.
func cutCount(text string) (int, string) {
	rest := strings.TrimLeft(text, decimalDigits)
	if rest == text {
		return -1, text
	}
	count, err := strconv.Atoi(text[:len(text)-len(rest)])
	if err != nil {
		count = maxText + 1
	}
	checkTextSize(count)
	return count, rest
}

func parseLayout(spec string) layout {
	l, rest := layout{precision: -1}, spec
	accept := func(choices string) (c byte) {
		if rest != "" && strings.IndexByte(choices, rest[0]) >= 0 {
			c, rest = rest[0], rest[1:]
		}
		return c
	}
	if _, size := utf8.DecodeRuneInString(rest); size < len(rest) && strings.IndexByte("<>^=", rest[size]) >= 0 {
		l.fill, rest = rest[:size], rest[size:]
	}
	l.align, l.sign = accept("<>^="), accept("+- ")
	l.alternate, l.zero = accept("#") != 0, accept("0") != 0
	l.width, rest = cutCount(rest)
	if c := accept(",_"); c != 0 {
		l.grouping = string(c)
	}
	dot := accept(".") != 0
	if dot {
		l.precision, rest = cutCount(rest)
	}
	if l.verb = accept("sbcdoxXneEfFgG%"); rest != "" || dot && l.precision < 0 {
		failf("%q is not a valid format", spec)
	}
	return l
}

// formatValue is Python's format.
func (r *run) formatValue(v Value, spec string) string {
	if spec == "" {
		return r.str(v)
	}
	l := parseLayout(spec)
	if l.zero {
		l.fill = cmp.Or(l.fill, "0")
	}
	text, isText := plain(defined(v)).(string)
	switch verb := rune(l.verb); {
	case isText && (verb == 0 || verb == 's') && l.sign == 0 && !l.alternate && l.align != '=' && l.grouping == "":
		l.align = cmp.Or(l.align, '<')
		return r.formatText(text, l)
	case isInteger(v) && (verb == 0 || strings.ContainsRune("bcdoxXn", verb)):
		if l.precision < 0 && (l.grouping != "," || verb == 0 || verb == 'd') {
			return r.formatInteger(toBig(v), l)
		}
	case isNumber(v) && (verb == 0 || strings.ContainsRune("eEfFgGn%", verb)):
		return r.formatFloat(toFloat(v), l)
	}
	failf("the format %q does not suit %s", spec, typeName(v))
	return ""
}

func (r *run) formatText(text string, l layout) string {
	if l.precision >= 0 {
		text = text[:byteOffset(text, l.precision)]
	}
	return r.pad("", text, l)
}

func (r *run) pad(prefix, body string, l layout) string {
	room, fill := max(0, l.width-len(prefix)-width(body)), cmp.Or(l.fill, " ")
	switch l.align {
	case '<':
		return prefix + body + r.repeatText(fill, room)
	case '^':
		return r.repeatText(fill, room/2) + prefix + body + r.repeatText(fill, room-room/2)
	case '=':
		return prefix + r.repeatText(fill, room) + body
	}
	return r.repeatText(fill, room) + prefix + body
}

func character(code *big.Int) string {
	if !code.IsInt64() || code.Sign() < 0 || code.Int64() > unicode.MaxRune {
		failf("there is no character with the code %s", code)
	}
	return string(rune(code.Int64()))
}

func (r *run) formatInteger(n *big.Int, l layout) string {
	base, prefix, every := 10, "", 3
	switch l.verb {
	case 'c':
		return r.pad("", character(n), l)
	case 'b':
		base, prefix, every = 2, "0b", 4
	case 'o':
		base, prefix, every = 8, "0o", 4
	case 'x', 'X':
		base, prefix, every = 16, "0"+string(l.verb), 4
	}
	digits := new(big.Int).Abs(n).Text(base)
	if l.verb == 'X' {
		digits = strings.ToUpper(digits)
	}
	if !l.alternate {
		prefix = ""
	}
	return r.padNumber(n.Sign() < 0, prefix, r.repeatText("0", l.precision-len(digits))+digits, "", every, l)
}

func (r *run) padNumber(negative bool, prefix, whole, rest string, every int, l layout) string {
	if negative {
		prefix = "-" + prefix
	} else if l.sign == '+' || l.sign == ' ' {
		prefix = string(l.sign) + prefix
	}
	if l.zero && l.align == 0 {
		l.align = '='
	}
	if l.grouping != "" && whole != "" {
		if room := l.width - len(prefix) - len(rest); l.align == '=' && l.fill == "0" {
			// The zeros in front are grouped too.
			whole = r.repeatText("0", room-(room-1)/(every+1)-len(whole)) + whole
		}
		var b strings.Builder
		for i := range len(whole) {
			if i > 0 && (len(whole)-i)%every == 0 {
				b.WriteString(l.grouping)
			}
			b.WriteByte(whole[i])
		}
		whole = b.String()
	}
	return r.pad(prefix, whole+rest, l)
}

func (r *run) formatFloat(f float64, l layout) string {
	size, precision := math.Abs(f), l.precision
	if precision < 0 {
		precision = 6
	}
	r.makeText(precision)
	if l.verb == '%' {
		size *= 100
	}
	var text string
	switch verb := l.verb | ' '; {
	case math.IsInf(size, 0) || math.IsNaN(size):
		text, l.alternate = data.Repr(size), false
	case l.verb == 0 && l.precision < 0:
		text = data.Repr(size)
	case verb == 'e':
		text = strconv.FormatFloat(size, 'e', precision, 64)
	case verb == 'f' || verb == '%':
		text = strconv.FormatFloat(size, 'f', precision, 64)
	default:
		text = generalFloat(size, max(precision, 1), l)
	}
	rest := strings.TrimLeft(text, decimalDigits)
	whole := text[:len(text)-len(rest)]
	if l.alternate && !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	if l.verb == '%' {
		rest += "%"
	} else if unicode.IsUpper(rune(l.verb)) {
		rest = strings.ToUpper(rest)
	}
	return r.padNumber(math.Signbit(f) && !math.IsNaN(f), "", whole, rest, 3, l)
}

// generalFloat shows some significant digits, with an exponent only if need be.
func generalFloat(f float64, digits int, l layout) string {
	text, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', digits-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	exponent = "e" + exponent
	// With no verb there is always a decimal, which counts as a digit.
	if power >= -4 && (power < digits-1 || power < digits && l.verb != 0) {
		text, exponent = strconv.FormatFloat(f, 'f', digits-1-power, 64), ""
	}
	if !l.alternate && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if l.verb == 0 && exponent == "" && !strings.Contains(text, ".") {
		text += ".0"
	}
	return text + exponent
}

// convert applies !s, !r or !a.
func (r *run) convert(v Value, how byte) string {
	if how == 's' {
		return r.str(v)
	}
	text := r.repr(v)
	if how == 'r' {
		return text
	}
	var b strings.Builder
	for _, c := range text {
		if c < utf8.RuneSelf {
			b.WriteRune(c)
		} else {
			b.WriteString(escapeRune(c))
		}
	}
	return b.String()
}

func escapeRune(c rune) string {
	if c <= 0xff {
		return `\x` + strconv.FormatInt(int64(c), 16)
	}
	return strings.Trim(strconv.QuoteRuneToASCII(c), "'")
}
