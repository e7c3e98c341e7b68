// Package compare is the one comparison behind condition, if_else, filter and router.
package compare

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const reason = "BAD_COMPARISON"

// Test reports whether a subject passes. It fails only for a number comparison on something else.
type Test func(subject value.Value) (bool, error)

// NeedsValue reports whether an operator compares with a value.
func NeedsValue(operator string) bool {
	return !strings.HasPrefix(operator, "is_")
}

// New returns the test that compares with the text with. It fails for a bad pattern or number.
func New(operator, with string, ignoreCase bool) (Test, error) {
	switch operator {
	case "not_equals", "not_contains", "is_not_empty", "is_not_null", "number_not_equals":
		test, err := New(strings.Replace(operator, "not_", "", 1), with, ignoreCase)
		return func(subject value.Value) (bool, error) {
			passed, err := test(subject)
			return !passed, err
		}, err
	case "greater_than":
		return ordered(with, 1)
	case "less_than":
		return ordered(with, -1)
	case "greater_or_equal":
		return ordered(with, 1, 0)
	case "less_or_equal":
		return ordered(with, -1, 0)
	case "number_equals":
		return ordered(with, 0)
	case "is_null":
		return infallible(func(subject value.Value) bool { return subject == nil }), nil
	case "is_empty":
		return infallible(isEmpty), nil
	case "is_true":
		return infallible(IsTrue), nil
	case "regex":
		pattern, err := regexp.Compile(with)
		if err != nil {
			return nil, fault.Invalid(reason, "the pattern %s does not compile: %s", fault.Quote(with),
				fault.Clip(strings.TrimPrefix(err.Error(), "error parsing regexp: "), 200))
		}
		return infallible(func(subject value.Value) bool { return pattern.MatchString(value.Text(subject)) }), nil
	default:
		return textual(operator, with, ignoreCase), nil
	}
}

func infallible(test func(value.Value) bool) Test {
	return func(subject value.Value) (bool, error) { return test(subject), nil }
}

func textual(operator, with string, ignoreCase bool) Test {
	canonical := func(v value.Value) string {
		if ignoreCase {
			return norm.NFC.String(cases.Fold().String(value.Text(v)))
		}
		return norm.NFC.String(value.Text(v))
	}
	wanted := canonical(with)
	equals := func(subject value.Value) bool { return canonical(subject) == wanted }
	return infallible(func(subject value.Value) bool {
		switch operator {
		case "contains":
			if list, ok := subject.([]value.Value); ok {
				return slices.ContainsFunc(list, equals)
			}
			return strings.Contains(canonical(subject), wanted)
		case "starts_with":
			return strings.HasPrefix(canonical(subject), wanted)
		case "ends_with":
			return strings.HasSuffix(canonical(subject), wanted)
		default:
			return equals(subject)
		}
	})
}

func isEmpty(subject value.Value) bool {
	switch subject := subject.(type) {
	case nil:
		return true
	case string:
		return strings.TrimSpace(subject) == ""
	case []value.Value:
		return len(subject) == 0
	case *value.Object:
		return subject.Len() == 0
	default:
		return false
	}
}

// IsTrue accepts true, 1, yes, y and on, in any case.
func IsTrue(subject value.Value) bool {
	switch strings.ToLower(strings.TrimSpace(value.Text(subject))) {
	case "true", "1", "yes", "y", "on":
		return true
	default:
		return false
	}
}

func ordered(with string, want ...int) (Test, error) {
	bound, err := parseDecimal(with)
	if err != nil {
		return nil, err
	}
	return func(subject value.Value) (bool, error) {
		if subject == nil {
			return false, fault.Invalid(reason, "null is not a number")
		}
		n, err := parseDecimal(value.Text(subject))
		return err == nil && slices.Contains(want, n.compare(bound)), err
	}, nil
}
