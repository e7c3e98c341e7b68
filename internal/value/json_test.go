package value_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/value"
)

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

func randomText(r *rand.Rand) string {
	var text strings.Builder
	for range r.IntN(4) {
		text.WriteString(pick(r, "a", "B", "0", " ", `"`, `\`, "/", "\n", "\x00", "<", "é", "\u2028", "日", "😀"))
	}
	return text.String()
}

func randomValue(r *rand.Rand, depth int) value.Value {
	switch kind := r.IntN(4 + min(depth, 1)*4); kind {
	case 0:
		return pick[value.Value](r, nil, true, false)
	case 1:
		return randomText(r)
	case 2:
		return value.Int(r.Int64() - r.Int64())
	case 3:
		return pick[value.Number](r, "-0", "3.0", "0.10", "1E+3", "1e400", "123456789012345678901234567890")
	case 4, 5:
		list := []value.Value{}
		for range r.IntN(5) {
			list = append(list, randomValue(r, depth-1))
		}
		return list
	default:
		object := &value.Object{}
		for range r.IntN(20) {
			object.Set(randomText(r), randomValue(r, depth-1))
		}
		return object
	}
}

func decodeStandard(t *testing.T, data []byte) (v any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return v
}

func TestRandomValuesSurviveEncoding(t *testing.T) {
	for seed := range uint64(1000) {
		v := randomValue(rand.New(rand.NewPCG(seed, 0)), 3)
		encoded := value.JSON(v)
		var spaced bytes.Buffer
		if err := json.Indent(&spaced, encoded, "", "\t"); err != nil {
			t.Fatalf("seed %d: %s: %v", seed, encoded, err)
		}
		if parsed, err := value.Parse(spaced.Bytes()); err != nil || !reflect.DeepEqual(parsed, v) {
			t.Fatalf("seed %d: %s came back as %s, %v", seed, encoded, value.JSON(parsed), err)
		}
		if !reflect.DeepEqual(value.Plain(v), decodeStandard(t, encoded)) {
			t.Fatalf("seed %d: encoding/json reads %s differently", seed, encoded)
		}
	}
}

func TestTextDoesNotDependOnKeyOrder(t *testing.T) {
	for seed := range uint64(1000) {
		v := []value.Value{randomValue(rand.New(rand.NewPCG(seed, 1)), 3)}
		before := value.JSON(v)
		sorted, _ := json.Marshal(value.Plain(v))
		reordered, err := value.Parse(sorted)
		if got, want := value.Text(v), string(value.JSON(reordered)); err != nil || got != want {
			t.Fatalf("seed %d: got %s, want %s (%v)", seed, got, want, err)
		}
		if !bytes.Equal(before, value.JSON(v)) {
			t.Fatalf("seed %d: Text reordered its value", seed)
		}
	}
}

func TestText(t *testing.T) {
	for source, want := range map[string]string{
		`null`: "", `"a\"b"`: `a"b`, `3.0`: "3.0", `true`: "true", `[null]`: "[null]",
		`{"b": "Zo\u00eb <", "a": 1, "a": 9007199254740993}`: `{"a":9007199254740993,"b":"Zoë <"}`,
	} {
		if v, err := value.Parse([]byte(source)); err != nil || value.Text(v) != want {
			t.Errorf("%s reads as %q, %v", source, value.Text(v), err)
		}
	}
	if got := string(value.AppendJSON([]byte("="), "a\xff")); got != "=\"a\uFFFD\"" {
		t.Errorf("invalid UTF-8 is written as %q", got)
	}
}

func TestParseSaysWhatIsWrong(t *testing.T) {
	limits := value.Limits{Nesting: 2, ListItems: 3}
	for source, want := range map[string]string{
		`[[1,2,3],{"a":1},[]]`: "<nil>",
		``:                     "it is empty",
		" \n":                  "it is empty",
		`[1,`:                  "unexpected EOF",
		`{"a" 1}`:              "at byte 5",
		`1 2`:                  "after the value",
		"1\u00a0":              "after the value",
		`NaN`:                  "at byte 0",
		"\"\xff\"":             "UTF-8",
		`[{"a":[]}]`:           "limit of 2 (--max-nesting)",
		`{"a":[1,2,3,4]}`:      "limit of 3 items (--max-list-items)",
	} {
		if _, err := limits.Parse([]byte(source)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v, want %s", source, err, want)
		}
	}
	if _, err := value.Parse(bytes.Repeat([]byte("["), 1<<20)); err == nil || !strings.Contains(err.Error(), "depth") {
		t.Errorf("endless nesting without a limit: %v", err)
	}
}

func TestParsePrefix(t *testing.T) {
	v, rest, err := value.Limits{}.ParsePrefix([]byte(` {"a": "}"} and more`))
	if value.Text(v) != `{"a":"}"}` || string(rest) != " and more" || err != nil {
		t.Errorf("got %v, %q, %v", v, rest, err)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range []string{`{"a":[1.0,null,"\u00e9"],"a":{}}`, `[1,]`, `-0e1 `, `"\ud800"`, `01`} {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := value.Parse(data)
		if err != nil {
			// Unlike encoding/json, Parse refuses broken UTF-8 and halves of surrogate pairs.
			if json.Valid(data) && utf8.Valid(data) && !bytes.Contains(bytes.ToLower(data), []byte(`\ud`)) {
				t.Fatalf("%q: %v", data, err)
			}
			return
		}
		if !json.Valid(data) || !reflect.DeepEqual(value.Plain(v), decodeStandard(t, data)) {
			t.Fatalf("%q reads as %s", data, value.JSON(v))
		}
	})
}
