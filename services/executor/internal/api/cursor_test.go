package api

import (
	"reflect"
	"testing"

	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

func FuzzEventID(f *testing.F) {
	for _, id := range []string{"", "17", "17.9-4096.3-0", "1.2", "-1", "9223372036854775808", "1.2-4294967296", "\xff"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		c, err := parseCursor(id)
		if err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		if again, err := parseCursor(c.String()); err != nil || c.event < 0 || !reflect.DeepEqual(again, c) {
			t.Fatalf("%q is read as %+v, and that as %+v, %v", id, c, again, err)
		}
	})
}
