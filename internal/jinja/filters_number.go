package jinja

import (
	"math"
	"math/big"
	"strconv"
)

func numberFilters() builtins {
	return builtins{
		"int":            define(intFilter, "default base", 0, 10),
		"round":          define(roundFilter, "precision method", 0, "common"),
		"filesizeformat": define(fileSizeFilter, "binary", false),
		"float": define(func(r *render, v any, a []any) any {
			if f, ok := r.asFloat(v); ok {
				return f
			}
			return a[0]
		}, "default", 0.0),
		"abs": define(func(r *render, v any, _ []any) any {
			switch n := number(v).(type) {
			case nil:
				panic(wrongType(v, "the value of abs", "a number"))
			case float64:
				return math.Abs(n)
			default:
				return r.multiply(n, r.order(n, 0))
			}
		}, ""),
	}
}

// asFloat is Python's float(v).
func (r *render) asFloat(v any) (float64, bool) {
	if s, ok := asText(v); ok {
		r.spend(4 + len(s))
		return parseFloat(s)
	}
	if _, huge := v.(hugeNumber); huge || isUndefined(v) || number(v) != nil {
		return toFloat(v), true
	}
	return 0, false
}

func intFilter(r *render, v any, a []any) any {
	if n := number(v); n != nil && !isFloat(n) {
		return n
	}
	if s, ok := asText(v); ok {
		r.spend(4 + len(s))
		if base, ok := number(a[1]).(int); ok {
			if n, ok := parseInteger(s, base); ok {
				return n
			}
		}
	}
	f, ok := r.asFloat(v)
	if !ok || math.IsNaN(f) || math.IsInf(f, 0) && !isFloat(v) {
		return a[0]
	}
	return truncate(f)
}

func roundFilter(r *render, v any, a []any) any {
	n, method := number(v), needText(a[1], "the method")
	if n == nil {
		panic(wrongType(v, "the value to round", "a number"))
	}
	switch method {
	case "common":
		if a[0] == nil && isFloat(n) {
			return truncate(math.RoundToEven(toFloat(n)))
		} else if a[0] == nil {
			return n
		}
		return r.round(n, sliceIndex(a[0]))
	case "ceil", "floor":
		scale := r.power(10, a[0])
		scaled := r.multiply(n, scale)
		if f, ok := scaled.(float64); ok && method == "ceil" {
			scaled = truncate(math.Ceil(f))
		} else if ok {
			scaled = truncate(math.Floor(f))
		}
		return r.divide(scaled, scale)
	default:
		panic(errorf("the method of round must be common, ceil or floor"))
	}
}

// round is Python's round(n, places): the exact value is rounded, and a tie goes to the even digit.
func (r *render) round(n any, places int) any {
	const beyondFloats = 400 // decimal places
	f, float := n.(float64)
	switch {
	case !float && places >= 0, float && (!isFinite(f) || places > beyondFloats):
		return n
	case !float:
		return r.roundToTens(new(big.Rat).SetInt(widen(n)), -places)
	case places < 0:
		return math.Copysign(toFloat(r.roundToTens(new(big.Rat).SetFloat64(f), min(-places, beyondFloats))), f)
	default:
		r.spend(4 + places)
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(f, 'f', places, 64), 64)
		return rounded
	}
}

func (r *render) roundToTens(x *big.Rat, zeros int) any {
	unit := r.power(10, zeros)
	divisor := r.multiply(narrow(x.Denom()), unit)
	quotient, remainder := r.divmod(narrow(x.Num()), divisor)
	if half := r.order(r.multiply(remainder, 2), divisor); half > 0 || half == 0 && truth(r.modulo(quotient, 2)) {
		quotient = r.add(quotient, 1)
	}
	return r.multiply(quotient, unit)
}

func fileSizeFilter(r *render, v any, a []any) any {
	bytes, ok := r.asFloat(v)
	if !ok {
		panic(wrongType(v, "a file size", "a number"))
	}
	base, prefixes, suffix := 1000, "kMGTPEZY", "B"
	if truth(a[0]) {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	if bytes == 1 {
		return "1 Byte"
	}
	if bytes < float64(base) {
		return r.text(truncate(bytes)) + " Bytes"
	}
	unit := r.multiply(base, base)
	for len(prefixes) > 1 && !r.compare("<", bytes, unit) {
		unit, prefixes = r.multiply(unit, base), prefixes[1:]
	}
	return r.formatValue(float64(base)*bytes/toFloat(unit), ".1f") + " " + prefixes[:1] + suffix
}
