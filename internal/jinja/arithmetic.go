package jinja

import (
	"math"
	"math/big"
	"slices"
	"strings"
)

func binaryOperator(symbol string) func(r *render, a, b any) any {
	switch symbol {
	case "+":
		return (*render).add
	case "-":
		return (*render).subtract
	case "*":
		return (*render).multiply
	case "/":
		return (*render).divide
	case "//":
		return (*render).floorDivide
	case "%":
		return (*render).modulo
	default:
		return (*render).power
	}
}

// numbers returns the operands as two floats or two integers.
func numbers(symbol string, a, b any) (x, y any) {
	if x, y = number(a), number(b); x == nil || y == nil {
		needDefined(a)
		needDefined(b)
		advice := generatorAdvice(a) + generatorAdvice(b)
		if symbol == "+" && (typeName(a) == "str" || typeName(b) == "str") {
			advice = "; use ~ to join text, or the int or float filter to make a number"
		}
		panic(errorf("cannot apply %s to %s and %s%s", symbol, typeName(a), typeName(b), advice))
	}
	if isFloat(x) != isFloat(y) {
		return toFloat(x), toFloat(y)
	}
	return x, y
}

// integers applies an operation of big.Int.
func (r *render) integers(operate func(z, x, y *big.Int) *big.Int, a, b any) any {
	x, y := widen(a), widen(b)
	r.reserveInteger(max(x.BitLen(), y.BitLen()))
	return narrow(operate(new(big.Int), x, y))
}

func (r *render) sign(symbol string, v any) any {
	n := number(v)
	if n == nil {
		panic(wrongType(v, "the value after "+symbol, "a number"))
	}
	if symbol == "+" {
		return n
	}
	if f, ok := n.(float64); ok {
		return -f
	}
	return r.subtract(0, n)
}

func (r *render) add(a, b any) any {
	if x, y, ok := both[int](a, b); ok && (x+y > x) == (y > 0) {
		return x + y
	}
	if typeName(a) == typeName(b) {
		if x, ok := asText(a); ok {
			y, _ := asText(b)
			if isMarkup(a) || isMarkup(b) {
				return markup(r.concat(string(r.escape(a)), string(r.escape(b))))
			}
			return r.concat(x, y)
		}
		if x, ok := asSequence(a); ok {
			y, _ := asSequence(b)
			r.reserveItems(len(x) + len(y))
			return sameSequence(a, slices.Concat(x, y))
		}
	}
	a, b = numbers("+", a, b)
	if x, y, ok := both[float64](a, b); ok {
		return x + y
	}
	return r.integers((*big.Int).Add, a, b)
}

func (r *render) concat(a, b string) string {
	r.reserveText(len(a) + len(b))
	return a + b
}

func (r *render) subtract(a, b any) any {
	a, b = numbers("-", a, b)
	if x, y, ok := both[int](a, b); ok && (x-y < x) == (y > 0) {
		return x - y
	}
	if x, y, ok := both[float64](a, b); ok {
		return x - y
	}
	return r.integers((*big.Int).Sub, a, b)
}

func (r *render) multiply(a, b any) any {
	if x, y, ok := both[int](a, b); ok && math.Abs(float64(x)*float64(y)) < 1<<62 {
		return x * y
	}
	if number(a) != nil && number(b) == nil {
		a, b = b, a
	}
	if s, ok := asText(a); ok {
		return like(a, r.repeat(s, needInt(b, "the number of repeats")))
	}
	if items, ok := asSequence(a); ok {
		count := max(0, needInt(b, "the number of repeats"))
		r.reserveItems(product(len(items), count))
		return sameSequence(a, slices.Repeat(items, count))
	}
	a, b = numbers("*", a, b)
	if x, y, ok := both[float64](a, b); ok {
		return x * y
	}
	r.reserveInteger(widen(a).BitLen() + widen(b).BitLen())
	return r.integers((*big.Int).Mul, a, b)
}

func (r *render) repeat(s string, count int) string {
	count = max(0, count)
	r.reserveText(product(len(s), count))
	return strings.Repeat(s, count)
}

func divisionOperands(symbol string, a, b any) (x, y any) {
	if x, y = numbers(symbol, a, b); !truth(y) {
		panic(errorf("division by zero"))
	}
	return x, y
}

func (r *render) divide(a, b any) any {
	a, b = divisionOperands("/", a, b)
	if isExactFloat(a) && isExactFloat(b) {
		return toFloat(a) / toFloat(b)
	}
	r.reserveInteger(max(widen(a).BitLen(), widen(b).BitLen()))
	f, _ := new(big.Float).SetPrec(53).Quo(new(big.Float).SetInt(widen(a)), new(big.Float).SetInt(widen(b))).Float64()
	if math.IsInf(f, 0) {
		panic(errorf("the result of a division is too large for a float"))
	}
	return f
}

func (r *render) floorDivide(a, b any) any {
	quotient, _ := r.divmod(divisionOperands("//", a, b))
	return quotient
}

func (r *render) modulo(a, b any) any {
	if _, ok := asText(a); ok {
		return r.percentFormat(a, b)
	}
	_, remainder := r.divmod(divisionOperands("%", a, b))
	return remainder
}

// divmod rounds the quotient down, so that the remainder has the sign of the divisor.
func (r *render) divmod(a, b any) (quotient, remainder any) {
	if x, y, ok := both[int](a, b); ok && x != math.MinInt {
		if m := x % y; m != 0 && (m < 0) != (y < 0) {
			return x/y - 1, m + y
		}
		return x / y, x % y
	}
	if x, y, ok := both[float64](a, b); ok {
		return floatDivmod(x, y)
	}
	x, y := widen(a), widen(b)
	r.reserveInteger(max(x.BitLen(), y.BitLen()))
	q, m := new(big.Int).QuoRem(x, y, new(big.Int))
	if m.Sign() == -y.Sign() {
		q.Sub(q, big.NewInt(1))
		m.Add(m, y)
	}
	return narrow(q), narrow(m)
}

func floatDivmod(x, y float64) (quotient, remainder float64) {
	remainder = math.Mod(x, y)
	quotient = (x - remainder) / y
	if remainder == 0 {
		remainder = math.Copysign(0, y)
	} else if (remainder < 0) != (y < 0) {
		quotient, remainder = quotient-1, remainder+y
	}
	if quotient == 0 {
		return math.Copysign(0, x/y), remainder
	}
	// The division can land just under the whole number that it stands for.
	whole := math.Floor(quotient)
	if quotient-whole > 0.5 {
		whole++
	}
	return whole, remainder
}
