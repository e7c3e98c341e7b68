package jinja

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// spec says how to lay out one value. Both % and str.format parse into it.
type spec struct {
	fill, align, sign, grouping, verb string
	alternate                         bool
	width                             int
	precision                         int // negative if not given
	minDigits                         int
}

var specSyntax = regexp.MustCompile(`(?s)^(?:(.)?([<>=^]))?([-+ ]?)(#?)(0?)(\d{0,12})([,_]?)(?:\.(\d{1,12}))?([a-zA-Z%]?)$`)

// formatValue is Python's format(v, text).
func (r *render) formatValue(v any, text string) string {
	if text == "" {
		return r.text(v)
	}
	r.spend(8 + len(text))
	m := specSyntax.FindStringSubmatch(text)
	if m == nil {
		panic(errorf("the format %q is not valid", brief(text)))
	}
	s := spec{fill: m[1], align: m[2], sign: m[3], alternate: m[4] != "", grouping: m[7], precision: -1, verb: m[9]}
	s.width, _ = strconv.Atoi(m[6]) // no digits mean no width
	if precision, err := strconv.Atoi(m[8]); err == nil {
		s.precision = precision
	}
	n := number(v)
	if m[5] != "" && s.fill == "" {
		if s.fill = "0"; s.align == "" && n != nil {
			s.align = "="
		}
	}
	switch {
	case !s.suits(v):
		panic(errorf("the format %q does not suit a value of type %s", text, typeName(v)))
	case n == nil:
		return r.formatText(r.text(v), s)
	case isFloat(n) || strings.ContainsAny(s.verb, "eEfFgG%"):
		return r.formatFloat(toFloat(n), s)
	default:
		return r.formatInteger(widen(n), s)
	}
}

func (s spec) suits(v any) bool {
	verbIn := func(verbs string) bool { return strings.Contains(verbs, s.verb) }
	switch n := number(v); {
	case n == nil:
		return typeName(v) == "str" && verbIn("s") && s.sign+s.grouping == "" && !s.alternate && s.align != "="
	case isFloat(n) || strings.ContainsAny(s.verb, "eEfFgG%"):
		return verbIn("eEfFgG%")
	default:
		return s.precision < 0 && (verbIn("d") || verbIn("boxX") && s.grouping != ",")
	}
}

func (r *render) formatText(text string, s spec) string {
	if s.precision >= 0 {
		text = text[:byteOffset(text, s.precision)]
	}
	if s.align == "" {
		s.align = "<"
	}
	return r.align("", text, s)
}

func (r *render) align(sign, text string, s spec) string {
	if s.fill == "" {
		s.fill = " "
	}
	margin := max(0, s.width-len(sign)-utf8.RuneCountInString(text))
	switch s.align {
	case "<":
		return r.pad(sign+text, s.fill, 0, margin)
	case "^":
		return r.pad(sign+text, s.fill, margin/2, margin-margin/2)
	case "=":
		return sign + r.pad(text, s.fill, margin, 0)
	default:
		return r.pad(sign+text, s.fill, margin, 0)
	}
}

func (s spec) signOf(negative bool) string {
	if negative {
		return "-"
	}
	return strings.Trim(s.sign, "-")
}

func (r *render) formatInteger(n *big.Int, s spec) string {
	base, group, sign := 10, 3, s.signOf(n.Sign() < 0)
	if i := strings.Index("boxX", s.verb); s.verb != "" && i >= 0 {
		base, group = [...]int{2, 8, 16, 16}[i], 4
		if s.alternate {
			sign += "0" + s.verb
		}
	}
	digits := strings.TrimPrefix(r.digits(n, base), "-")
	if s.verb == "X" {
		digits = strings.ToUpper(digits)
	}
	return r.layOut(sign, r.pad(digits, "0", s.minDigits-len(digits), 0), "", group, s)
}

// layOut groups the digits of a number, and pads it.
func (r *render) layOut(sign, digits, rest string, group int, s spec) string {
	if s.grouping == "" || digits == "" {
		return r.align(sign, digits+rest, s)
	}
	if room := s.width - len(sign) - len(rest); s.fill == "0" && s.align == "=" && room > 0 {
		digits = r.pad(digits, "0", room-(room-1)/(group+1)-len(digits), 0)
	}
	grouped := r.build(func() {
		first := (len(digits)-1)%group + 1
		r.write(digits[:first])
		for i := first; i < len(digits); i += group {
			r.write(s.grouping)
			r.write(digits[i : i+group])
		}
	})
	return r.align(sign, grouped+rest, s)
}

func (r *render) formatFloat(f float64, s spec) string {
	r.reserveText(max(0, s.precision))
	r.spend(8 + min(max(0, s.precision), 1000))
	sign, suffix := s.signOf(math.Signbit(f) && !math.IsNaN(f)), ""
	if f = math.Abs(f); s.verb == "%" {
		f, suffix = f*100, "%"
	}
	text := floatRepr(f)
	if isFinite(f) {
		text = floatDigits(f, s)
	}
	if strings.ContainsAny(s.verb, "EFG") {
		text = strings.ToUpper(text)
	}
	rest := strings.TrimLeft(text, "0123456789")
	return r.layOut(sign, text[:len(text)-len(rest)], rest+suffix, 3, s)
}

func floatDigits(f float64, s spec) string {
	precision := s.precision
	if precision < 0 {
		precision = 6
	}
	var text string
	switch verb := strings.ToLower(s.verb); {
	case verb == "f" || verb == "%":
		text = strconv.FormatFloat(f, 'f', precision, 64)
	case verb == "e":
		text = strconv.FormatFloat(f, 'e', precision, 64)
	case verb == "" && s.precision < 0:
		text = floatRepr(f)
	default:
		text = generalDigits(f, max(1, precision), s)
	}
	if s.alternate && !strings.Contains(text, ".") {
		end := len(text) - len(strings.TrimLeft(text, "0123456789"))
		return text[:end] + "." + text[end:]
	}
	return text
}

// generalDigits is the format g. With no verb, a whole number keeps one decimal.
func generalDigits(f float64, precision int, s spec) string {
	text, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', precision-1, 64), "e")
	power, _ := strconv.Atoi(exponent)
	fixed := power >= -4 && (power < precision-1 || power < precision && s.verb != "")
	if fixed {
		text = strconv.FormatFloat(f, 'f', precision-1-power, 64)
	}
	if !s.alternate && strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	switch {
	case !fixed:
		return text + "e" + exponent
	case s.verb == "" && !strings.Contains(text, "."):
		return text + ".0"
	default:
		return text
	}
}
