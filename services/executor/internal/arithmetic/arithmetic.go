// Package arithmetic works out expressions on exact fractions, so that 0.1 + 0.2 is 0.3 and integers do not overflow.
package arithmetic

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"
)

const (
	longestExpression = 10_000
	largestBits       = 16_384
	// digits is how many significant digits a result has if it cannot be written exactly.
	digits = 15
)

var (
	token       = regexp.MustCompile(`^\s*((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,3})?|[a-z][a-z0-9]*|\*\*|//|\S)`)
	spellings   = strings.NewReplacer("×", "*", "÷", "/", "−", "-", "π", "pi")
	errTooLarge = errors.New("a number in it is too large")
)

// mistake unwinds the evaluation.
type mistake struct{ error }

func fail(format string, args ...any) {
	panic(mistake{fmt.Errorf(format, args...)})
}

// Evaluate returns the value of an expression as a JSON number.
func Evaluate(expression string) (number string, err error) {
	if len(expression) > longestExpression {
		return "", fmt.Errorf("it is longer than %d bytes", longestExpression)
	}
	defer func() {
		if cause := recover(); cause != nil {
			m, ok := cause.(mistake)
			if !ok {
				panic(cause)
			}
			err = m.error
		}
	}()
	p := &parser{rest: spellings.Replace(strings.ToLower(expression))}
	p.advance()
	x := p.sum()
	if p.token != "" {
		p.unexpected()
	}
	if places, exact := x.FloatPrec(); exact && (x.IsInt() || !p.rounded) {
		return x.FloatString(places), nil
	}
	return new(big.Float).SetPrec(128).SetRat(x).Text('g', digits), nil
}

type parser struct {
	token, rest string
	// rounded says that floating point has been used, so that a result's last digits mean nothing.
	rounded bool
}

func (p *parser) advance() (taken string) {
	taken, p.token = p.token, ""
	if match := token.FindStringSubmatch(p.rest); match != nil {
		p.token, p.rest = match[1], p.rest[len(match[0]):]
	}
	return taken
}

func (p *parser) unexpected() {
	switch p.token {
	case "":
		fail("it ends too soon")
	case ",":
		fail(`unexpected ","; write numbers like 1234.5`)
	}
	fail("unexpected %q", p.token)
}

func (p *parser) expect(wanted string) {
	if p.token != wanted {
		p.unexpected()
	}
	p.advance()
}

func bounded(x *big.Rat) *big.Rat {
	if x.Num().BitLen() > largestBits || x.Denom().BitLen() > largestBits {
		panic(mistake{errTooLarge})
	}
	return x
}

func (p *parser) sum() *big.Rat {
	x := p.product()
	for p.token == "+" || p.token == "-" {
		if p.advance() == "+" {
			bounded(x.Add(x, p.product()))
		} else {
			bounded(x.Sub(x, p.product()))
		}
	}
	return x
}

func (p *parser) product() *big.Rat {
	x := p.signed()
	for p.token == "*" || p.token == "/" || p.token == "//" || p.token == "%" {
		switch operator, y := p.advance(), p.signed(); {
		case operator == "*":
			x.Mul(x, y)
		case y.Sign() == 0:
			fail("division by zero")
		case operator == "/":
			x.Quo(x, y)
		case operator == "//":
			x = floor(x.Quo(x, y))
		default:
			x.Sub(x, y.Mul(y, floor(new(big.Rat).Quo(x, y))))
		}
		bounded(x)
	}
	return x
}

func (p *parser) signed() *big.Rat {
	if p.token == "-" || p.token == "+" {
		sign, x := p.advance(), p.signed()
		if sign == "-" {
			x.Neg(x)
		}
		return x
	}
	x := p.term()
	if p.token == "^" || p.token == "**" {
		p.advance()
		return p.power(x, p.signed())
	}
	return x
}

func (p *parser) term() *big.Rat {
	switch {
	case p.token == "(":
		p.advance()
		x := p.sum()
		p.expect(")")
		return x
	case p.token != "" && p.token[0] >= 'a' && p.token[0] <= 'z':
		name := p.advance()
		var arguments []*big.Rat
		if p.token == "(" {
			for more := true; more; more = p.token == "," {
				p.advance()
				arguments = append(arguments, p.sum())
			}
			p.expect(")")
		}
		return p.call(name, arguments)
	}
	x, ok := new(big.Rat).SetString(p.token)
	if !ok {
		p.unexpected()
	}
	p.advance()
	return bounded(x)
}
