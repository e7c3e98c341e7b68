package jinja

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxIntegerDigits = 4300 // Python's own limit on reading and printing an integer
	maxIntegerBits   = 1 << 16
	maxExactFloat    = 1 << 53
)

// number returns v as an int, a *big.Int or a float64, or nil if it is not a number.
func number(v any) any {
	switch n := v.(type) {
	case int, float64, *big.Int:
		return v
	case bool:
		if n {
			return 1
		}
		return 0
	default:
		return nil
	}
}

func both[T any](a, b any) (x, y T, ok bool) {
	if x, ok = a.(T); ok {
		y, ok = b.(T)
	}
	return x, y, ok
}

func isFloat(v any) bool {
	_, ok := v.(float64)
	return ok
}

func isExactFloat(v any) bool {
	n, ok := v.(int)
	return ok && n >= -maxExactFloat && n <= maxExactFloat || isFloat(v)
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// widen returns an integer of either size as a *big.Int, which must not be changed.
func widen(n any) *big.Int {
	if small, ok := n.(int); ok {
		return big.NewInt(int64(small))
	}
	return receiver[*big.Int](n)
}

func narrow(n *big.Int) any {
	if n.IsInt64() {
		return int(n.Int64())
	}
	return n
}

func toFloat(v any) float64 {
	switch n := number(v).(type) {
	case int:
		return float64(n)
	case float64:
		return n
	case *big.Int:
		f, _ := n.Float64()
		if math.IsInf(f, 0) {
			panic(errorf("an integer is too large to convert to a float"))
		}
		return f
	default:
		panic(wrongType(v, "the value", "a number"))
	}
}

// truncate is Python's int(f).
func truncate(f float64) any {
	if math.Abs(f) < maxExactFloat {
		return int(f)
	}
	if !isFinite(f) {
		panic(errorf("cannot convert %s to an integer", floatRepr(f)))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return narrow(n)
}

func (r *render) digits(n *big.Int, base int) string {
	r.reserveInteger(n.BitLen())
	text := n.Text(base)
	if base == 10 && len(strings.TrimPrefix(text, "-")) > maxIntegerDigits {
		panic(exceededf("an integer of a size above %d digits", maxIntegerDigits))
	}
	return text
}

// reserveInteger charges for multiplying or dividing integers of the given size.
func (r *render) reserveInteger(bits int) {
	if bits > maxIntegerBits {
		panic(exceededf("an integer of a size above %d bits", maxIntegerBits))
	}
	words := bits / 64
	r.spend(2 + words + words*words/64)
}

// floatRepr is Python's repr(f).
func floatRepr(f float64) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "nan"
	case math.IsInf(f, 1):
		return "inf"
	case math.IsInf(f, -1):
		return "-inf"
	case size >= 1e16 || size != 0 && size < 1e-4:
		return strconv.FormatFloat(f, 'e', -1, 64)
	case f == math.Trunc(f):
		return strconv.FormatFloat(f, 'f', 1, 64)
	default:
		return strconv.FormatFloat(f, 'f', -1, 64)
	}
}

var (
	floatText   = regexp.MustCompile(`^[-+]?((\d(_?\d)*(\.(\d(_?\d)*)?)?|\.\d(_?\d)*)(e[-+]?\d(_?\d)*)?|inf|infinity|nan)$`)
	integerText = regexp.MustCompile(`^([-+]?)([\da-z](?:_?[\da-z])*)$`)
)

// numeral trims s, lowers its case, and replaces the digits of any script with ASCII ones.
func numeral(s string) string {
	return strings.Map(func(c rune) rune {
		switch {
		case c < utf8.RuneSelf:
			return unicode.ToLower(c)
		case !unicode.IsDigit(c):
			return c
		}
		// Unicode encodes decimal digits in runs of ten that start at zero.
		zero := c
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (c-zero)%10
	}, strings.TrimSpace(s))
}

// parseFloat is Python's float(s).
func parseFloat(s string) (float64, bool) {
	if s = numeral(s); !floatText.MatchString(s) {
		return 0, false
	}
	if strings.HasSuffix(s, "nan") {
		return math.NaN(), true
	}
	f, _ := strconv.ParseFloat(strings.ReplaceAll(s, "_", ""), 64) // out of range gives an infinity
	return f, true
}

// parseInteger is Python's int(s, base).
func parseInteger(s string, base int) (any, bool) {
	m := integerText.FindStringSubmatch(numeral(s))
	if m == nil || base < 0 || base == 1 || base > 36 || len(m[2]) > maxIntegerDigits {
		return nil, false
	}
	digits := m[2]
	for i, prefixed := range [...]int{2, 8, 16} {
		if rest, ok := strings.CutPrefix(digits, "0"+"box"[i:i+1]); ok && (base == 0 || base == prefixed) {
			digits, base = rest, prefixed
			break
		}
	}
	if base == 0 {
		base = 10
	}
	n, ok := new(big.Int).SetString(m[1]+strings.ReplaceAll(digits, "_", ""), base)
	if !ok {
		return nil, false
	}
	return narrow(n), true
}
