package arithmetic_test

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/arithmetic"
)

func TestValues(t *testing.T) {
	for expression, want := range map[string]string{
		"0.1 + 0.2": "0.3", "2 + 3 * 4": "14", "(2 + 3) * 4": "20", "-2^2": "-4", "2^3^2": "512", "2 ** -2": "0.25", "10 - 3 - 2": "5",
		"1/3": "0.333333333333333", "1/3*3": "1", "-7 // 2": "-4", "-7 % 3": "2", "9007199254740993 + 2": "9007199254740995",
		"2^100": "1267650600228229401496703205376", "1.5E3": "1500", "010 + .5": "10.5", "6 × 7 ÷ 2 − 1": "20",
		"SQRT(16)": "4", "sqrt(2)^2": "2", "round(2.675, 2)": "2.68", "round(-2.5)": "-3", "round(1250, -2)": "1300",
		"floor(-1.5)": "-2", "ceil(1.2)": "2", "abs(-3)": "3", "max(1, 7, 3) - min(4, 2)": "5", "log(8, 2)": "3", "cos(pi)": "-1", "1^99999999": "1",
	} {
		if got, err := arithmetic.Evaluate(expression); got != want || err != nil {
			t.Errorf("%s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for expression, want := range map[string]string{
		"": "ends too soon", "1 +": "ends too soon", "(1": "ends too soon", "1 2": `unexpected "2"`, "1,000": "write numbers like", "1/0": "division by zero",
		"0^-1": "division by zero", "sqrt(-1)": "no real value", "9^9^9^9": "too large", "sqr(4)": `did you mean "sqrt"`, "max": "those arguments",
		"$5": `unexpected "$"`, strings.Repeat("(", 20_000): "longer than", strings.Repeat("1e999*", 9) + "1": "too large",
	} {
		if got, err := arithmetic.Evaluate(expression); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30s = %s, %v; want %s", expression, got, err, want)
		}
	}
}

func FuzzEveryResultIsAJSONNumber(f *testing.F) {
	f.Add("round(-1/3, 4) + exp(-700) * 2^-3 % 7")
	f.Fuzz(func(t *testing.T, expression string) {
		if got, err := arithmetic.Evaluate(expression); err == nil {
			if v, err := value.Parse([]byte(got)); err != nil || v != value.Number(got) {
				t.Errorf("%s = %s", expression, got)
			}
		}
	})
}
