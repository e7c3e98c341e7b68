package compare_test

import (
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow/compare"
	"github.com/headrace-dev/headrace/internal/value"
)

func apply(t *testing.T, subject, operator, with string, ignoreCase bool) (bool, error) {
	t.Helper()
	v, err := value.Parse([]byte(subject))
	if err != nil {
		t.Fatal(err)
	}
	test, err := compare.New(operator, with, ignoreCase)
	if err != nil {
		return false, err
	}
	return test(v)
}

func TestOperators(t *testing.T) {
	for _, c := range []struct {
		subject, operator, with string
		exact, ignoringCase     bool
	}{
		{`"Yes"`, "equals", "yes", false, true},
		{`"Straße"`, "equals", "STRASSE", false, true},
		{`"e\u0301"`, "equals", "é", true, true},
		{`" a"`, "equals", "a", false, false},
		{`3`, "equals", "3", true, true},
		{`3.0`, "equals", "3", false, false},
		{`null`, "equals", "", true, true},
		{`{"b":1,"a":2}`, "equals", `{"a":2,"b":1}`, true, true},
		{`"a"`, "not_equals", "A", true, false},
		{`"a Refund"`, "contains", "refund", false, true},
		{`["refunds"]`, "contains", "refund", false, false},
		{`["A",2]`, "contains", "a", false, true},
		{`["A",2]`, "not_contains", "2", false, false},
		{`"Hello"`, "starts_with", "he", false, true},
		{`"Hello"`, "ends_with", "he", false, false},
		{`"Hello"`, "ends_with", "lo", true, true},
		{`" 10\n"`, "greater_than", "9", true, true},
		{`9007199254740993`, "greater_than", "9007199254740992", true, true},
		{`"1e999999999"`, "greater_than", "1", true, true},
		{`-0`, "less_than", "0", false, false},
		{`3.0`, "greater_or_equal", "3", true, true},
		{`2.9`, "greater_or_equal", "3", false, false},
		{`"-1"`, "less_or_equal", "-1.0", true, true},
		{`4`, "less_or_equal", "3", false, false},
		{`3.0`, "number_equals", "3", true, true},
		{`30`, "number_equals", "3", false, false},
		{`1e1`, "number_not_equals", "10", false, false},
		{`null`, "is_null", "", true, true},
		{`""`, "is_null", "", false, false},
		{`[]`, "is_not_null", "", true, true},
		{`null`, "is_empty", "", true, true},
		{`" \n"`, "is_empty", "", true, true},
		{`[]`, "is_empty", "", true, true},
		{`{}`, "is_not_empty", "", false, false},
		{`0`, "is_empty", "", false, false},
		{`false`, "is_not_empty", "", true, true},
		{`true`, "is_true", "", true, true},
		{`1`, "is_true", "", true, true},
		{`" ON "`, "is_true", "", true, true},
		{`"Y"`, "is_true", "", true, true},
		{`"no"`, "is_true", "", false, false},
		{`"id A12."`, "regex", `A\d+`, true, true},
		{`"id A12."`, "regex", `a\d+`, false, false},
	} {
		for ignoreCase, want := range map[bool]bool{false: c.exact, true: c.ignoringCase} {
			if got, err := apply(t, c.subject, c.operator, c.with, ignoreCase); got != want || err != nil {
				t.Errorf("%s %s %q, ignoring case %t: got %t, %v", c.subject, c.operator, c.with, ignoreCase, got, err)
			}
		}
	}
}

func TestOnlyNumbersAreOrdered(t *testing.T) {
	for _, subject := range []string{`null`, `true`, `""`, `"."`, `"1,000"`, `"NaN"`, `"Inf"`, `"0x10"`, `"5 kg"`, `[1]`} {
		if got, err := apply(t, subject, "less_than", "5", false); err == nil {
			t.Errorf("%s gave %t", subject, got)
		}
	}
}

func TestOrderAgreesWithExactArithmetic(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	number := func() (string, *big.Rat) {
		text := pick("", "-", "+") + pick("0", "1", "01", "10", "19") + pick("", ".0", ".01", ".10", ".9") + pick("", "", "e1", "E-1", "e+2")
		exact, _ := new(big.Rat).SetString(text)
		return text, exact
	}
	for range 5000 {
		a, exactA := number()
		b, exactB := number()
		if got, err := apply(t, strconv.Quote(a), "greater_than", b, false); err != nil || got != (exactA.Cmp(exactB) > 0) {
			t.Fatalf("%s > %s gave %t, %v", a, b, got, err)
		}
	}
}
