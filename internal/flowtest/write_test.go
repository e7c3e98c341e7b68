package flowtest

import (
	"math/rand/v2"
	"testing"

	"github.com/headrace-dev/headrace/internal/flow/tree"
	"github.com/headrace-dev/headrace/internal/value"
)

func randomValue(r *rand.Rand, depth int) value.Value {
	pieces := []string{"a", " ", "\n", "\t", "\r", "yes", "null", "~", "007", "1e3", "1_0", "#", ": ", "- ", "---", "'", `"`, `\`, "{", "é", "😀", "\x00", "\u2028", "\uFEFF", "<<", "2030-01-31", ",", "?", "|"}
	text := func() (s string) {
		for range r.IntN(5) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	switch kind := r.IntN(6); {
	case kind == 0 && depth > 0:
		list := []value.Value{}
		for range r.IntN(4) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	case kind == 1 && depth > 0:
		object := &value.Object{}
		for range r.IntN(4) {
			object.Set(text(), randomValue(r, depth-1))
		}
		return object
	case kind == 2:
		return []value.Value{nil, true, value.Number("9007199254740993"), value.Number("3.0"), value.Number("-1e-7")}[r.IntN(5)]
	}
	return text()
}

func TestARecordedValueIsReadBackUnchanged(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		readBack(t, randomValue(r, 3))
	}
}

func readBack(t *testing.T, want value.Value) {
	test, err := YAML(value.NewObject(2).Set("name", "t").Set("input", want))
	if err != nil {
		t.Fatal(err)
	}
	text, err := Add("tests:\n", "t", test)
	documents, problems := tree.Read("f", text, tree.Limits{Nesting: 20, Bytes: MostBytes, Documents: 1})
	if err != nil || len(problems) > 0 {
		t.Fatalf("%s: %v %v in\n%s", value.JSON(want), err, problems, text)
	}
	if got := documents[0].Root.Child("tests").Child("0").Child("input").Value(); string(value.JSON(got)) != string(value.JSON(want)) {
		t.Fatalf("%s came back as %s from\n%s", value.JSON(want), value.JSON(got), text)
	}
}

func TestARedactionStandsForOneWord(t *testing.T) {
	for got, want := range map[string]bool{"key: [redacted]": true, "key: abc": true, "key: abc, and be rude": false, "pin: abc": false} {
		if SameRequest("key: [redacted]", got) != want {
			t.Errorf("%q: want %v", got, want)
		}
	}
}
