package langflow_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/testenv/importtest"
)

type object = map[string]any

// field is a whole entry of a template, where any other value is only its setting.
type field object

// canvas writes an export. A component's id is its title.
type canvas struct{ nodes, edges []any }

func (c *canvas) add(id, kind string, fields object) *canvas {
	template := object{"_type": "Component", "code": object{"value": "raise SystemExit('embedded source')"}}
	for name, v := range fields {
		if _, whole := v.(field); !whole {
			v = field{"value": v}
		}
		template[name] = v
	}
	c.nodes = append(c.nodes, object{
		"id": id, "type": "genericNode", "position": object{"x": 100.4 * float64(len(c.nodes)), "y": 50},
		"data": object{"id": id, "type": kind, "node": object{"display_name": id, "template": template}},
	})
	return c
}

// wire takes "Source.output Target.field" for each edge.
func (c *canvas) wire(wires ...string) *canvas {
	for _, w := range wires {
		ends := strings.FieldsFunc(w, func(r rune) bool { return r == '.' || r == ' ' })
		kind, target := "Message", object{"id": ends[2], "fieldName": ends[3]}
		if ends[1] == "embeddings" {
			kind = "Embeddings"
		}
		if ends[3] == "item" {
			target = object{"id": ends[2], "name": "item"}
		}
		c.edges = append(c.edges, object{"source": ends[0], "target": ends[2], "data": object{
			"sourceHandle": object{"id": ends[0], "name": ends[1], "output_types": []any{kind}}, "targetHandle": target,
		}})
	}
	return c
}

func (c *canvas) flow(name string) object {
	return object{"name": name, "data": object{"nodes": c.nodes, "edges": append([]any{}, c.edges...)}}
}

func (c *canvas) String() string { return encode(c.flow("Test flow")) }

// chat is a canvas with the input In and the output Out.
func chat() *canvas { return new(canvas).add("In", "ChatInput", nil).add("Out", "ChatOutput", nil) }

func encode(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

func prompt(template string, variables ...string) object {
	fields := object{"template": template}
	for _, name := range variables {
		fields[name] = ""
	}
	return fields
}

// run imports an export and returns its run, which must succeed.
func run(t *testing.T, b *importtest.Bench, export fmt.Stringer, args ...string) importtest.Run {
	t.Helper()
	text := importtest.Import(t, export.String()).GetText()
	got := b.Run(text, args...)
	if got.State != "SUCCEEDED" {
		t.Fatalf("%+v from\n%s", got, text)
	}
	return got
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in\n%s", part, text)
		}
	}
}

// entry is the report on one component as a line.
func entry(imported *registryv1.ImportFlowResponse, id string) string {
	for _, n := range imported.GetNodes() {
		if n.GetId() == id {
			return n.GetFidelity() + ": " + strings.Join(n.GetNotes(), " ")
		}
	}
	return "no entry"
}

const atomFeed = `<?xml version="1.0"?><feed><title>Query</title>
<entry><id>http://arxiv.org/abs/1</id><title>Tides &amp;
  mills</title><summary>One.</summary><author><name>A</name></author><author><name>B</name></author></entry>
<entry><id>http://arxiv.org/abs/2</id><title>Weirs</title><summary>Two.</summary></entry></feed>`
