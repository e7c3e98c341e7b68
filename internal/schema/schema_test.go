package schema_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
)

func load(t *testing.T, text, instance string) (*schema.Schema, value.Value) {
	t.Helper()
	s, err := schema.Compile(text)
	if err != nil {
		t.Fatal(err)
	}
	v, err := value.Parse([]byte(instance))
	if err != nil {
		t.Fatal(err)
	}
	return s, v
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

func TestCompileRefuses(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		`{"type":"text"}`:                  "type: value must be one of",
		`{"pattern":"("}`:                  "pattern: ",
		`{"$ref":"#/$defs/a"}`:             "#/$defs/a",
		`{"$ref":"file://` + file + `"}`:   "a schema may refer only to its own parts",
		`{"maximum":1e99999999}`:           "not a JSON Schema: the number 1e99999999 is too large or too small to check",
		`{"properties":{"a":"an answer"}}`: "properties.a: got string",
	} {
		if _, err := schema.Compile(text); !strings.Contains(message(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestValidate(t *testing.T) {
	const text = `{"required":["id"],"properties":{"id":{"type":"integer","maximum":9007199254740992},"tags":{"items":{"type":"string"}}}}`
	for instance, want := range map[string]string{
		`{"id":3.0}`:              "",
		`{"id":"3"}`:              "id: got string, want integer",
		`{"tags":["a",1]}`:        "missing property 'id'; tags.1: got number, want string",
		`{"id":9007199254740993}`: "id: maximum",
		`{"id":1e99999999}`:       "too large or too small to check",
		`{"id":1,"tags":[0,1,2,3,4,5,6,7,8,9,10,11]}`: "; and 2 more",
	} {
		s, v := load(t, text, instance)
		if got := message(s.Validate(v)); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s: got %q, want %q", instance, got, want)
		}
	}
}

func TestFill(t *testing.T) {
	const flat = `{"type":"object","properties":{"a":{"default":1.10},"b":{"properties":{"c":{"default":true}}}}}`
	for _, c := range [][3]string{
		{flat, `null`, `{"a":1.10}`},
		{flat, `{"z":0,"a":null,"b":{}}`, `{"z":0,"a":null,"b":{"c":true}}`},
		{flat, `"text"`, `"text"`},
		{`{"default":"x"}`, `null`, `"x"`},
		{`{"items":{"properties":{"n":{"default":1}}}}`, `[{},{"n":2}]`, `[{"n":1},{"n":2}]`},
		{`{"$defs":{"a/b c":{"default":1}},"properties":{"x":{"$ref":"#/$defs/a~1b%20c"},"y":{"$ref":"#/$defs/a~1b%20c","default":2}}}`, `{}`, `{"x":1,"y":2}`},
		{`{"allOf":[{"properties":{"a":{"default":1}}},{"$ref":"#"},{"$ref":"#"}]}`, `{}`, `{"a":1}`},
		{`{"properties":{"next":{"$ref":"#","default":{}}}}`, `{}`, `{"next":{}}`},
	} {
		s, v := load(t, c[0], c[1])
		if got := string(value.JSON(s.Fill(v))); got != c[2] || string(value.JSON(v)) != c[1] {
			t.Errorf("%s with %s: got %s, and the value is now %s", c[0], c[1], got, value.JSON(v))
		}
	}
}

func TestFillEndsOnDefaultsThatMultiply(t *testing.T) {
	var properties []string
	for i := range 12 {
		properties = append(properties, fmt.Sprintf(`"p%d":{"$ref":"#","default":{}}`, i))
	}
	s, v := load(t, `{"properties":{`+strings.Join(properties, ",")+`}}`, `{}`)
	if filled := s.Fill(v).(*value.Object); filled.Len() != 12 || len(value.JSON(filled)) > 1<<20 {
		t.Errorf("%d fields in %d bytes", filled.Len(), len(value.JSON(filled)))
	}
}

func TestFields(t *testing.T) {
	s, _ := load(t, `{"properties":{"z":{},"a":{}},"required":["a","r"],"allOf":[{"properties":{"more":{}}}]}`, `null`)
	if got := s.Fields(); !slices.Equal(got, []string{"z", "a", "r", "more"}) {
		t.Errorf("got %q", got)
	}
}

func TestCheckPath(t *testing.T) {
	s, _ := load(t, `{"$defs":{"line":{"$anchor":"line","properties":{"sku":{"type":"string"}}}},"properties":{
		"lines":{"type":"array","items":{"$ref":"#/$defs/line"}},"first":{"$ref":"#line"},"free":{"type":"object"},
		"open":{"properties":{"a":{}},"additionalProperties":true},"either":{"anyOf":[{"type":"string"},{"type":"object"}]}}}`, `null`)
	for path, want := range map[string]string{
		"lines.0.sku": "", "first.sku": "", "free.a.b": "", "open.b": "", "either.a": "",
		"line":          `input has no field "line" in its schema; did you mean "lines"?`,
		"lines.sku":     `input.lines has the type array in its schema, so it has no field "sku"`,
		"lines.0.price": `input.lines.0 has no field "price" in its schema; choose from sku`,
	} {
		if got := message(s.CheckPath("input", strings.Split(path, "."))); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}
