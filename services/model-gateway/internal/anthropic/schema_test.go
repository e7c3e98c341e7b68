package anthropic

import (
	"fmt"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

func TestOnlyReferencesThatEndInADefinitionAreEnforced(t *testing.T) {
	const definitions = `"$defs": {"leaf": {"type": "string"}, "list": {"type": "array", "items": {"$ref": "#/$defs/%s"}}}`
	for _, c := range []struct {
		outer, inner string
		want         bool
	}{
		{"#/$defs/list", "leaf", true},
		{"#/$defs/list", "list", false},
		{"#/$defs/list", "absent", false},
		{"#/$defs/list/items", "leaf", false},
		{"#", "leaf", false},
		{"other.json#/$defs/leaf", "leaf", false},
	} {
		schema, err := value.Parse(fmt.Appendf(nil, `{"type": "object", "properties": {"a": {"$ref": %q}}, `+definitions+`}`, c.outer, c.inner))
		if err != nil {
			t.Fatal(err)
		}
		if got := narrow(schema.(*value.Object)); got != c.want {
			t.Errorf("%s, with items of %s: got %v", c.outer, c.inner, got)
		}
	}
}
