package arithmetic

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"

	"github.com/headrace-dev/headrace/internal/suggest"
)

var inexact = map[string]func(float64) float64{
	"sqrt": math.Sqrt, "exp": math.Exp, "ln": math.Log, "log": math.Log, "log10": math.Log10, "log2": math.Log2,
	"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
}

func (p *parser) call(name string, args []*big.Rat) *big.Rat {
	switch count := len(args); {
	case name == "pi" && count == 0:
		return p.fromFloat(math.Pi)
	case name == "e" && count == 0:
		return p.fromFloat(math.E)
	case inexact[name] != nil && count == 1:
		return p.fromFloat(inexact[name](toFloat(args[0])))
	case name == "log" && count == 2:
		return p.fromFloat(math.Log(toFloat(args[0])) / math.Log(toFloat(args[1])))
	case name == "pow" && count == 2:
		return p.power(args[0], args[1])
	case name == "abs" && count == 1:
		return args[0].Abs(args[0])
	case name == "floor" && count == 1:
		return floor(args[0])
	case name == "ceil" && count == 1:
		down := floor(args[0].Neg(args[0]))
		return down.Neg(down)
	case name == "round" && count == 1:
		return round(args[0])
	case name == "round" && count == 2 && args[1].IsInt():
		scale := p.power(big.NewRat(10, 1), args[1])
		return args[0].Quo(round(args[0].Mul(args[0], scale)), scale)
	case name == "min" && count > 0:
		return slices.MinFunc(args, (*big.Rat).Cmp)
	case name == "max" && count > 0:
		return slices.MaxFunc(args, (*big.Rat).Cmp)
	}
	known := append(slices.Sorted(maps.Keys(inexact)), "pi", "e", "pow", "abs", "floor", "ceil", "round", "min", "max")
	if slices.Contains(known, name) {
		fail("%s does not take those arguments", name)
	}
	fail("unknown name %q%s", name, suggest.Hint(name, known))
	return nil
}

func floor(x *big.Rat) *big.Rat {
	return new(big.Rat).SetInt(new(big.Int).Div(x.Num(), x.Denom()))
}

// round takes halves away from zero.
func round(x *big.Rat) *big.Rat {
	rounded, _ := new(big.Rat).SetString(x.FloatString(0))
	return rounded
}

func (p *parser) power(base, exponent *big.Rat) *big.Rat {
	if base.Sign() == 0 && exponent.Sign() < 0 {
		fail("division by zero")
	}
	bits := float64(max(base.Num().BitLen(), base.Denom().BitLen()))
	if !exponent.IsInt() || bits*math.Abs(toFloat(exponent)) > largestBits {
		return p.fromFloat(math.Pow(toFloat(base), toFloat(exponent)))
	}
	count := new(big.Int).Abs(exponent.Num())
	x := new(big.Rat).SetFrac(new(big.Int).Exp(base.Num(), count, nil), new(big.Int).Exp(base.Denom(), count, nil))
	if exponent.Sign() < 0 {
		x.Inv(x)
	}
	return x
}

func toFloat(x *big.Rat) float64 {
	f, _ := x.Float64()
	return f
}

func (p *parser) fromFloat(f float64) *big.Rat {
	if math.IsNaN(f) {
		fail("it has no real value")
	}
	x, ok := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, 64))
	if !ok {
		fail("its value is infinite, or %w", errTooLarge)
	}
	p.rounded = true
	return x
}
