package compare

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
)

var decimalSyntax = regexp.MustCompile(`^([-+]?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,9}))?$`)

// decimal is sign × 0.digits × 10^exponent. It compares exactly, and in a time that a huge exponent does not change.
type decimal struct {
	sign     int
	digits   string
	exponent int
}

func parseDecimal(text string) (decimal, error) {
	parts := decimalSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil || parts[2]+parts[3] == "" {
		return decimal{}, fault.Invalid(reason, "%s is not a number", fault.Quote(text))
	}
	digits := strings.TrimLeft(parts[2]+parts[3], "0")
	if digits == "" {
		return decimal{}, nil
	}
	exponent, _ := strconv.Atoi(parts[4])
	d := decimal{sign: 1, digits: strings.TrimRight(digits, "0"), exponent: exponent + len(digits) - len(parts[3])}
	if parts[1] == "-" {
		d.sign = -1
	}
	return d, nil
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	return d.sign * cmp.Or(cmp.Compare(d.exponent, other.exponent), strings.Compare(d.digits, other.digits))
}
