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

func TestEveryObjectCanBeResolved(t *testing.T) {
	loaded, err := catalog.Load()
	if err != nil {
		t.Fatal(err)
	}
	kinds := load(t)
	var visit func(fields []*registryv1.CatalogField, inNode bool)
	visit = func(fields []*registryv1.CatalogField, inNode bool) {
		for _, field := range fields {
			if ref := field.GetTypeRef(); ref != "" && !slices.ContainsFunc(loaded.GetTypes(), func(k *registryv1.NodeKind) bool { return k.GetName() == ref }) {
				t.Errorf("%s refers to the unknown type %s", field.GetName(), ref)
			}
			if kind := field.GetKind(); kind != "" && (kinds[kind] == nil || field.GetOneof() == "" || !inNode && !kinds[kind].GetTool()) {
				t.Errorf("%s cannot stand here, or alone", kind)
			}
			visit(field.GetFields(), false)
		}
	}
	for _, entry := range slices.Concat(loaded.GetKinds(), loaded.GetDocuments(), loaded.GetTypes()) {
		visit(entry.GetFields(), entry.GetName() == "Node")
	}
	if len(kinds["output"].GetPorts()) > 0 || !slices.Equal(kinds["model"].GetPorts(), []string{"out"}) || len(kinds["router"].GetPortFields()) != 2 {
		t.Error("the ports of output, model or router are wrong")
	}
}
