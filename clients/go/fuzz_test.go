package headrace

import (
	"encoding/json"
	"reflect"
	"testing"
)

func FuzzAValueKeepsItsDigits(f *testing.F) {
	for _, field := range []string{"", `{"n": 9007199254740993, "list": [3.0, 1e400, null, "<é>\ud83d\ude00"]}`, "[1"} {
		f.Add(field)
	}
	f.Fuzz(func(t *testing.T, field string) {
		var read, again any
		if err := Decode(field, &read); err != nil {
			if json.Valid([]byte(field)) {
				t.Fatalf("%s: %v", field, err)
			}
			return
		}
		sent, err := encode(read)
		if err == nil {
			err = Decode(sent, &again)
		}
		if err != nil || !reflect.DeepEqual(again, read) {
			t.Fatalf("%s is sent on as %s (%v)", field, sent, err)
		}
	})
}
