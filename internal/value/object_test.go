package value_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/value"
)

// The sizes lie on both sides of that at which an object begins to keep an index.
func TestAnObjectIsAMapWithAnOrder(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 2))
		var object *value.Object
		var order []string
		values := map[string]value.Value{}
		for step := range 60 {
			key := strconv.Itoa(r.IntN(30))
			want, had := values[key]
			original := object
			object = object.Clone().Set(key, value.Int(step))
			if got, has := original.Get(key); got != want || has != had || !slices.Equal(original.Keys(), order) {
				t.Fatalf("seed %d, step %d: the original has %s = %v among %v", seed, step, key, got, original.Keys())
			}
			if values[key] = value.Int(step); !had {
				order = append(order, key)
			}
		}
		for key, v := range object.All() {
			if v != values[key] || object.Len() != len(values) {
				t.Fatalf("seed %d: %s is %v among %d keys", seed, key, v, object.Len())
			}
		}
	}
}

func TestLookup(t *testing.T) {
	v, _ := value.Parse([]byte(`{"list": ["a", {"0": true}], "none": null, "n": 1}`))
	for path, want := range map[string]string{
		"": "object", "list": "array", "list 0": "string", "list 1 0": "boolean", "none": "null", "n": "number",
		"list 2": "", "list -1": "", "list x": "", "list 0 0": "", "none x": "", "other": "",
	} {
		got := ""
		if found, ok := value.Lookup(v, strings.Fields(path)); ok {
			got = value.TypeName(found)
		}
		if got != want {
			t.Errorf("%q finds %q, want %q", path, got, want)
		}
	}
}
