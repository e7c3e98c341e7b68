package openai

import (
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func TestAMessageStaysTextUnlessItHasAnotherTypeOfTheSchema(t *testing.T) {
	for _, c := range []struct{ other, message, want string }{
		{"null", "hello", `"hello"`},
		{"null", "42", `"42"`},
		{"null", `"quoted"`, `"\"quoted\""`},
		{"object", "true", `"true"`},
		{"object", `{"a":1}`, `{"a":1}`},
		{"integer", "42", "42"},
		{"integer", "4.5", `"4.5"`},
		{"number", "42", "42"},
	} {
		got, err := shaped(c.message, value.NewObject(1).Set("type", []value.Value{"string", c.other}))
		if err != nil || string(value.JSON(got)) != c.want {
			t.Errorf("%s for string or %s: got %s and %v", c.message, c.other, value.JSON(got), err)
		}
	}
}
