package jinja

import (
	"math"
	"math/big"
)

// powerPrecision leaves enough spare bits for the last rounding to be the only one that shows.
const powerPrecision = 128

func (r *render) power(a, b any) any {
	a, b = numbers("**", a, b)
	if isFloat(a) || widen(b).Sign() < 0 {
		return r.floatPower(toFloat(a), toFloat(b))
	}
	base, exponent := widen(a), widen(b)
	r.reserveInteger(exponent.BitLen())
	if base.BitLen() > 1 {
		r.reserveInteger(product(base.BitLen()-1, sliceIndex(b)))
	}
	return narrow(new(big.Int).Exp(base, exponent, nil))
}

// powerOfConstant raises a constant to a variable power. Jinja2 hands that to
// Python without brackets, so a minus sign applies to the result and not to the base.
func (r *render) powerOfConstant(a, b any) any {
	if f, ok := a.(float64); ok && math.Signbit(f) || number(a) != nil && r.order(a, 0) < 0 {
		return r.sign("-", r.power(r.sign("-", a), b))
	}
	return r.power(a, b)
}

func (r *render) floatPower(x, y float64) float64 {
	estimate := math.Pow(x, y)
	switch {
	case !isFinite(x) || !isFinite(y):
		return estimate
	case x == 0 && y < 0:
		panic(errorf("division by zero"))
	case math.IsNaN(estimate):
		panic(errorf("a negative number cannot be raised to a fractional power"))
	case math.IsInf(estimate, 0):
		panic(errorf("the result of ** is too large for a float"))
	case estimate == 0 || y == 0.5 || math.Abs(x) == 1:
		return estimate
	}
	// math.Pow can be wrong in the last digits, which C's pow, and so Python, gets right.
	if r.spend(50); y != math.Trunc(y) {
		r.spend(2000)
	}
	return math.Copysign(roundedPower(math.Abs(x), y), estimate)
}

// roundedPower multiplies the repeated squares and square roots of x that the bits of y select.
func roundedPower(x, y float64) float64 {
	precise := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(powerPrecision) }
	result := precise(1)
	whole, fraction := math.Modf(math.Abs(y))
	for square := precise(x); whole > 0; whole = math.Floor(whole / 2) {
		if math.Mod(whole, 2) == 1 {
			result.Mul(result, square)
		}
		square.Mul(square, square)
	}
	for root, bits := precise(x), 0; fraction > 0 && bits < powerPrecision; bits++ {
		root.Sqrt(root)
		if fraction *= 2; fraction >= 1 {
			fraction--
			result.Mul(result, root)
		}
	}
	if y < 0 {
		result.Quo(precise(1), result)
	}
	f, _ := result.Float64()
	return f
}
