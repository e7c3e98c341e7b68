package mcp

import (
	"regexp"
	"strings"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/value"
)

func TestToolNamesAreValidAndUnique(t *testing.T) {
	valid, long := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`), strings.Repeat("x", 64)
	taken := map[string]bool{getRun: true, cancelRun: true}
	for _, flow := range []string{"a b", "a.b", "a_b", "注文", "返金", long, long + "1", long + "2", getRun, cancelRun, toolName("a b")} {
		name := toolName(flow)
		if !valid.MatchString(name) || taken[name] {
			t.Errorf("%q is the tool %q", flow, name)
		}
		taken[name] = true
	}
}

func TestAWrappedSchemaKeepsItsReferences(t *testing.T) {
	arguments, _ := argumentsOf(&registryv1.Signature{InputSchema: `{"type":"array","items":{"$ref":"#/$defs/n"},"$defs":{"n":{"type":"integer"}}}`})
	compiled, err := schema.Compile(string(value.JSON(arguments)))
	if err != nil {
		t.Fatal(err)
	}
	for text, fits := range map[string]bool{`{"input":[1]}`: true, `{"input":["a"]}`: false, `{}`: false} {
		v, _ := value.Parse([]byte(text))
		if err := compiled.Validate(v); (err == nil) != fits {
			t.Errorf("%s: %v", text, err)
		}
	}
}
