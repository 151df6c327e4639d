package yamlio

import (
	"encoding/base64"
	"errors"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/xssh/xssh/data"
)

func whole(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:` + strings.Join(alternatives, "|") + `)$`)
	})
}

// The forms of YAML 1.1's types that PyYAML recognises.
var (
	intForm = whole(`[-+]?(?:0b[01_]+|0x[[:xdigit:]_]+|0[0-7_]*|[1-9][\d_]*(?::[0-5]?\d)*)`)

	floatForm = whole(`(?:[-+]?\d[\d_]*\.|\.\d)[\d_]*(?:[eE][-+]\d+)?`, `[-+]?\d[\d_]*(?::[0-5]?\d)+\.[\d_]*`,
		`[-+]?\.(?:inf|Inf|INF)`, `\.(?:nan|NaN|NAN)`)

	timeForm = whole(`\d{4}-\d\d-\d\d`,
		`\d{4}-\d\d?-\d\d?(?:[Tt]|[ \t]+)\d\d?:\d\d:\d\d(?:\.\d*)?(?:[ \t]*(?:Z|[-+]\d\d?(?::\d\d)?))?`)
)

// implicitTag returns the type of text when it is written without quotes.
func implicitTag(text string) string {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return "!!null"
	case "yes", "Yes", "YES", "no", "No", "NO", "true", "True", "TRUE", "false", "False", "FALSE", "on", "On", "ON", "off", "Off", "OFF":
		return "!!bool"
	case "<<", "=":
		return "!!reserved"
	}
	switch first := text[0]; {
	case (first < '0' || first > '9') && first != '-' && first != '+' && first != '.':
		return "!!str"
	case first != '0' && strings.Trim(text, "0123456789") == "", intForm().MatchString(text):
		return "!!int"
	case floatForm().MatchString(text):
		return "!!float"
	case timeForm().MatchString(text):
		return "!!timestamp"
	}
	return "!!str"
}

func (l *loader) scalar(n *yaml.Node, tag string) (data.Value, error) {
	text := n.Value
	if tag == "" {
		tag = implicitTag(text)
	}
	var value data.Value
	var ok bool
	switch tag {
	case "!!str", "!!timestamp", "!!python/unicode":
		return text, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		value, ok = parseBool(text)
	case "!!int":
		value, ok = parseInt(text, l.dialect)
	case "!!float":
		value, ok = parseFloat(text)
	case "!!binary":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		value, ok = data.Bytes(decoded), err == nil
	case "!!reserved":
		return nil, l.errorf(n, "a lone %s has a meaning of its own in YAML; quote it", text)
	default:
		return nil, l.errorf(n, "the tag %s is unknown, or does not suit this value", tag)
	}
	if !ok {
		return nil, l.errorf(n, "this value is not a valid %s; quote it if it is text", strings.TrimPrefix(tag, "!!"))
	}
	return value, nil
}

func parseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "yes", "true", "on":
		return true, true
	case "no", "false", "off":
		return false, true
	}
	return false, false
}

func cutSign(text string) (digits string, negative bool) {
	text = strings.ReplaceAll(text, "_", "")
	if digits, negative = strings.CutPrefix(text, "-"); negative {
		return digits, true
	}
	return strings.TrimPrefix(text, "+"), false
}

// Python refuses longer numbers too, as converting them takes quadratic time.
const maxDigits = 4300

func parseInt(text string, dialect Dialect) (data.Value, bool) {
	// Salt reads a file mode such as 0644 as the decimal number 644.
	if dialect != Plain && !strings.HasPrefix(text, "0b") && !strings.HasPrefix(text, "0x") {
		for len(text) > 1 && text[0] == '0' {
			text = text[1:]
		}
	}
	digits, negative := cutSign(text)
	base := 10
	switch {
	case len(digits) > maxDigits:
		return nil, false
	case strings.HasPrefix(digits, "0b"):
		digits, base = digits[2:], 2
	case strings.HasPrefix(digits, "0x"):
		digits, base = digits[2:], 16
	case strings.HasPrefix(digits, "0"):
		base = 8
	}
	if n, err := strconv.ParseUint(digits, base, 63); err == nil && !negative {
		return int64(n), true
	}
	total, sixty := new(big.Int), big.NewInt(60)
	for part := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(strings.TrimSpace(part), base)
		if !ok {
			return nil, false
		}
		total.Add(total.Mul(total, sixty), n)
	}
	if negative {
		total.Neg(total)
	}
	return data.From(total), true
}

func parseFloat(text string) (float64, bool) {
	digits, negative := cutSign(strings.ToLower(text))
	total, unit := 0.0, 1.0
	switch digits {
	case ".nan":
		return math.NaN(), true
	case ".inf":
		digits = "inf"
	}
	for _, part := range slices.Backward(strings.Split(digits, ":")) {
		f, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return 0, false
		}
		total += float64(f * unit) // the conversion forbids a fused multiply-add, which rounds differently
		unit *= 60
	}
	if negative {
		total = -total
	}
	return total, true
}
