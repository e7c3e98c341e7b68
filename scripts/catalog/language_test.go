package main

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func smallLanguage(t *testing.T) language {
	t.Helper()
	file := &descriptorpb.FileDescriptorProto{}
	if err := prototext.Unmarshal(must(os.ReadFile("testdata/language.txtpb")), file); err != nil {
		t.Fatal(err)
	}
	files := must(protodesc.NewFiles(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{file}}))
	return must(readLanguage(files, "small"))
}

func outline(fields []*registryv1.CatalogField) string {
	var parts []string
	for _, field := range fields {
		part := field.GetName() + ":" + field.GetType()
		if field.GetRequired() {
			part += "!"
		}
		if len(field.GetFields()) > 0 {
			part += "(" + outline(field.GetFields()) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestCatalogFlattensInlineMessagesAndEndsRecursion(t *testing.T) {
	catalog := smallLanguage(t).catalog()
	for i, want := range []string{
		"prompt:text! limit:string",
		"prompt:text limit:integer tools:object(name:string use:string retries:integer model:object agent:object) goal:object(parts:object)",
	} {
		if got := outline(catalog.GetKinds()[i].GetFields()); got != want {
			t.Errorf("kind %d:\n got %s\nwant %s", i, got, want)
		}
	}
	if got := outline(catalog.GetNodeFields()); got != "name:string! retries:integer" {
		t.Errorf("every node has %s", got)
	}
}

func TestSchemaFlattensInlineMessagesAndFollowsRecursion(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	text := must(json.Marshal(smallLanguage(t).schema()))
	if err := compiler.AddResource("small.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("small.json")
	agent := func(settings string) string {
		return `{"name": "f", "nodes": [{"name": "A", "agent": ` + settings + `}]}`
	}
	for document, valid := range map[string]bool{
		agent(`null`):                                                     true,
		agent(`{"prompt": "p", "limit": 3}`):                              true,
		agent(`{"limit": "text"}`):                                        false,
		agent(`{"base": {"prompt": "p"}}`):                                false,
		agent(`{"tools": [{"use": "weather"}]}`):                          true,
		agent(`{"tools": [{"model": {}}]}`):                               false,
		agent(`{"tools": [{"model": {"prompt": "p"}, "agent": {}}]}`):     false,
		agent(`{"tools": [{"agent": {"tools": [{"agent": null}]}}]}`):     true,
		agent(`{"tools": [{"agent": {"tools": [{"agent": {"x": 1}}]}}]}`): false,
		`{"name": "f", "nodes": [{"name": "A"}]}`:                         false,
		`{"name": "t", "kind": "tool", "retries": 2, "agent": {}}`:        true,
		`{"kind": "tool", "agent": {}}`:                                   false,
		`{"name": "t", "agent": {}}`:                                      false,
	} {
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(document)))); (err == nil) != valid {
			t.Errorf("%s: valid is %v, but the schema says %v", document, valid, err)
		}
	}
}

func TestReferenceGivesNestedKindsOneRow(t *testing.T) {
	page := smallLanguage(t).reference()
	for _, want := range []string{
		"| Models | [`model`](#model), [`agent`](#agent) |\n",
		"| `tools[].KIND` | object |  | A node kind with its own fields: `model`, `agent`. |\n",
		"| `goal.parts` | list of object |  |  |\n",
		"### `kind: tool`\n",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}
