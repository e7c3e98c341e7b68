package catalog_test

import (
	"slices"
	"testing"

	"google.golang.org/protobuf/proto"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/flow/catalog"
)

func load(t *testing.T) map[string]*registryv1.NodeKind {
	t.Helper()
	loaded, err := catalog.Load()
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]*registryv1.NodeKind{}
	for _, kind := range loaded.GetKinds() {
		kinds[kind.GetName()] = kind
	}
	return kinds
}

func TestEveryKindIsDescribed(t *testing.T) {
	kinds := load(t)
	declared := (&flowv1.Node{}).ProtoReflect().Descriptor().Oneofs().ByName("kind").Fields()
	for i := range declared.Len() {
		name := string(declared.Get(i).Name())
		kind := kinds[name]
		if kind.GetCategory() == "" || kind.GetDescription() == "" {
			t.Errorf("%s lacks a category or a comment, or make generate has not been run", name)
		}
		checkDescribed(t, name, slices.Concat(kind.GetFields(), kind.GetKeys()))
	}
}

func checkDescribed(t *testing.T, path string, fields []*registryv1.CatalogField) {
	t.Helper()
	for _, field := range fields {
		if field.GetDescription() == "" {
			t.Errorf("%s.%s has no comment", path, field.GetName())
		}
		checkDescribed(t, path+"."+field.GetName(), field.GetFields())
	}
}

func TestFieldsCarryTheirOptions(t *testing.T) {
	kinds := load(t)
	for kind, want := range map[string]*registryv1.CatalogField{
		"condition": {Name: "key", Type: "key", Default: "current_output"},
		"set":       {Name: "mode", Type: "string", Default: "replace", Choices: []string{"replace", "append"}},
		"subflow":   {Name: "flow", Type: "string", Required: true, RefersTo: "flow"},
		"http":      {Name: "headers", Type: "text", Map: true},
		"router":    {Name: "routes", Type: "object", List: true, Required: true},
		"wait":      {Name: "duration", Type: "duration", Required: true},
	} {
		found := slices.ContainsFunc(kinds[kind].GetFields(), func(got *registryv1.CatalogField) bool {
			got.Description, got.Fields = "", nil
			return proto.Equal(got, want)
		})
		if !found {
			t.Errorf("%s has no field %v", kind, want)
		}
	}
	if ports := kinds["approval"].GetPorts(); !slices.Equal(ports, []string{"approve", "reject"}) {
		t.Errorf("approval has the ports %q", ports)
	}
}
