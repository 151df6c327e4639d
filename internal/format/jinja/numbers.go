package jinja

import (
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/xssh/xssh/data"
)

func isNumber(v Value) bool {
	switch v.(type) {
	case int64, float64, bool, *big.Int:
		return true
	}
	return false
}

func isFloat(v Value) bool   { return Is[float64](v) }
func isInteger(v Value) bool { return isNumber(v) && !isFloat(v) }

// unbool returns a boolean as the integer that it also is.
func unbool(v Value) Value {
	switch v {
	case true:
		return int64(1)
	case false:
		return int64(0)
	}
	return v
}

func toBig(integer Value) *big.Int {
	if n, ok := integer.(*big.Int); ok {
		return n
	}
	return big.NewInt(unbool(integer).(int64))
}

func bitLength(v Value) int {
	if n, ok := v.(*big.Int); ok {
		return n.BitLen()
	}
	return 0
}

func checkBits(bits int) {
	if bits > maxIntegerBits {
		failf("an integer would have more than the limit of %d bits", maxIntegerBits)
	}
}

func toFloat(number Value) float64 {
	switch n := unbool(number).(type) {
	case float64:
		return n
	case int64:
		return float64(n)
	}
	f, _ := new(big.Float).SetInt(toBig(number)).Float64()
	return finite(f)
}

func finite(f float64) float64 {
	if math.IsInf(f, 0) {
		failf("a number is too large for a decimal number")
	}
	return f
}

// truncate is Python's int of a number.
func truncate(number Value) Value {
	f, ok := number.(float64)
	if !ok {
		return unbool(number)
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		failf("%s cannot be made an integer", data.Repr(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return data.From(n)
}

func arithmetic(op string, a, b Value) Value {
	a, b = unbool(a), unbool(b)
	if (op == "/" || op == "//" || op == "%") && !data.Truth(b) {
		failf("division by zero")
	}
	if x, ok := a.(int64); ok {
		if y, ok := b.(int64); ok && x == int64(int32(x)) && y == int64(int32(y)) && op != "**" {
			return smallArithmetic(op, x, y)
		}
	}
	if isFloat(a) || isFloat(b) || op == "**" && toBig(b).Sign() < 0 {
		return floatArithmetic(op, toFloat(a), toFloat(b))
	}
	return bigArithmetic(op, toBig(a), toBig(b))
}

// basic is the operators that mean in Go what they mean in Python.
func basic[T int64 | float64](op string, x, y T) (T, bool) {
	switch op {
	case "+":
		return x + y, true
	case "-":
		return x - y, true
	case "*":
		return x * y, true
	}
	return 0, false
}

// floored turns Go's quotient, which is rounded towards zero, and its remainder into Python's.
func floored[T int64 | float64](quotient, remainder, divisor T) (T, T) {
	if remainder != 0 && (remainder < 0) != (divisor < 0) {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

// smallArithmetic is for integers too small to overflow.
func smallArithmetic(op string, x, y int64) Value {
	if z, ok := basic(op, x, y); ok {
		return z
	}
	if op == "/" {
		return float64(x) / float64(y)
	}
	quotient, remainder := floored(x/y, x%y, y)
	if op == "%" {
		return remainder
	}
	return quotient
}

func bigArithmetic(op string, x, y *big.Int) Value {
	z := new(big.Int)
	switch op {
	case "+":
		z.Add(x, y)
	case "-":
		z.Sub(x, y)
	case "*":
		z.Mul(x, y)
	case "/":
		f, _ := new(big.Rat).SetFrac(x, y).Float64()
		return math.Copysign(finite(f), float64(x.Sign()|1)*float64(y.Sign()))
	case "**":
		power, _ := toIndex(data.From(y))
		checkBits(product(max(x.BitLen()-1, 0), power))
		z.Exp(x, y, nil)
	default:
		_, remainder := z.QuoRem(x, y, new(big.Int))
		if remainder.Sign() != 0 && remainder.Sign() != y.Sign() {
			z.Sub(z, big.NewInt(1))
			remainder.Add(remainder, y)
		}
		if op == "%" {
			z = remainder
		}
	}
	checkBits(z.BitLen())
	return data.From(z)
}

func floatArithmetic(op string, x, y float64) float64 {
	if z, ok := basic(op, x, y); ok {
		return z
	}
	switch op {
	case "/":
		return x / y
	case "**":
		return floatPower(x, y)
	}
	remainder := math.Mod(x, y)
	quotient, remainder := floored((x-remainder)/y, remainder, y)
	if op == "%" {
		return math.Copysign(remainder, y)
	}
	return math.Copysign(math.Round(quotient), x/y)
}

func floatPower(x, y float64) float64 {
	rough := math.Pow(x, y)
	switch {
	case math.IsInf(x, 0) || math.IsInf(y, 0) || math.IsNaN(x) || math.IsNaN(y):
		return rough
	case x == 0 && y < 0:
		failf("division by zero")
	case x < 0 && y != math.Trunc(y):
		failf("a negative number has no fractional power")
	case x == 0 || y != math.Trunc(y) || math.Abs(y) > 1024:
		return finite(rough)
	}
	// math.Pow can be off in the last digit, which would show in the printed number.
	exact := new(big.Float).SetPrec(256).SetInt64(1)
	base := new(big.Float).SetPrec(256).SetFloat64(x)
	for n := int(math.Abs(y)); n > 0; n >>= 1 {
		if n&1 == 1 {
			exact.Mul(exact, base)
		}
		base.Mul(base, base)
	}
	if y < 0 {
		exact.Quo(big.NewFloat(1), exact)
	}
	f, _ := exact.Float64()
	return finite(f)
}

// round is Python's round with a number of digits: halves go to the even neighbour.
func round(number Value, digits int) Value {
	f, decimal := number.(float64)
	if decimal && (math.IsInf(f, 0) || math.IsNaN(f)) || !decimal && digits >= 0 {
		return unbool(number)
	}
	if digits >= 0 {
		f, _ = strconv.ParseFloat(strconv.FormatFloat(f, 'f', min(digits, 400), 64), 64)
		return f
	}
	unit := arithmetic("**", int64(10), int64(min(-digits, 400)))
	whole := truncate(number)
	units, twice := arithmetic("//", whole, unit), arithmetic("*", arithmetic("%", whole, unit), int64(2))
	side := orderNumbers(twice, unit)
	if side == 0 {
		side = orderNumbers(number, whole)
	}
	if side > 0 || side == 0 && toBig(units).Bit(0) == 1 {
		units = arithmetic("+", units, int64(1))
	}
	if whole = arithmetic("*", units, unit); decimal {
		return math.Copysign(toFloat(whole), f)
	}
	return whole
}

// ParseInt is Python's int of a text. Base 0 means that a prefix decides.
func ParseInt(text string, base int) (Value, bool) {
	sign, digits := cutSign(strings.ToLower(strings.TrimFunc(text, isSpace)))
	for prefix, named := range map[string]int{"0x": 16, "0o": 8, "0b": 2} {
		if rest, ok := strings.CutPrefix(digits, prefix); ok && (base == 0 || base == named) {
			digits, base = strings.TrimPrefix(rest, "_"), named
			break
		}
	}
	if base == 0 {
		if strings.HasPrefix(digits, "0") && strings.Trim(digits, "0_") != "" {
			return nil, false
		}
		base = 10
	}
	const all = decimalDigits + "abcdefghijklmnopqrstuvwxyz"
	if base < 2 || base > len(all) || len(digits) > maxIntegerBits/4 || digitsEnd(digits, 0, all[:base]) != len(digits) {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+strings.ReplaceAll(digits, "_", ""), base)
	if !ok {
		return nil, false
	}
	return data.From(n), true
}

func cutSign(text string) (sign, rest string) {
	if strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+") {
		return text[:1], text[1:]
	}
	return "", text
}

// ParseFloat is Python's float of a text.
func ParseFloat(text string) (float64, bool) {
	sign, digits := cutSign(strings.ToLower(strings.TrimFunc(text, isSpace)))
	if digits == "nan" {
		return math.NaN(), true
	}
	for i := range len(digits) {
		if digits[i] == 'x' || digits[i] == '_' && (i == 0 || digitsEnd(digits, i-1, decimalDigits) <= i) {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(sign+strings.ReplaceAll(digits, "_", ""), 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}

func numberMethods() map[string]Func {
	return map[string]Func{
		"bit_length": func(c *Call) Value {
			if c.Bind(0); isFloat(c.Input) {
				c.Need("an integer", c.Input)
			}
			return int64(toBig(c.Input).BitLen())
		},
		"is_integer": func(c *Call) Value {
			c.Bind(0)
			_, fraction := math.Modf(toFloat(c.Input))
			return fraction == 0
		},
	}
}
