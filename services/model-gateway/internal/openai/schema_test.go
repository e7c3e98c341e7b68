package openai

import (
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func TestStrictOnlyWithinTheSubset(t *testing.T) {
	closed := func(property string) string {
		return `{"type":"object","properties":{"a":` + property + `},"required":["a"],"additionalProperties":false}`
	}
	deep := `{"type":"string"}`
	for range strictDepth {
		deep = closed(deep)
	}
	for schema, want := range map[string]bool{
		closed(`{"type":["string","null"],"description":"d"}`):                             true,
		closed(`{"type":"array","items":` + closed(`{"type":"number","minimum":0}`) + `}`): true,
		closed(`{"anyOf":[{"type":"string"},{"$ref":"#"}]}`):                               true,
		closed(`{"type":"array"}`):                                                         false,
		closed(`{"type":"object"}`):                                                        false,
		closed(`{}`):                                                                       false,
		closed(`true`):                                                                     false,
		closed(`{"type":"string","not":{"const":"x"}}`):                                    false,
		closed(`{"type":"integer","enum":[` + strings.Repeat("1,", strictEnumValues) + `1]}`):   false,
		`{"type":"object","properties":{"a":{"type":"string"}},"additionalProperties":false}`:   false,
		`{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`:               false,
		`{"type":["object"],"properties":{},"required":[[]],"additionalProperties":{"type":1}}`: false,
		`{"type":"string"}`: false,
		deep:                false,
	} {
		parsed, err := value.Parse([]byte(schema))
		if err != nil {
			t.Fatal(err)
		}
		if got := namedSchema(parsed.(*value.Object))["strict"]; got != want {
			t.Errorf("strict is %v for %.200s", got, schema)
		}
	}
}
