package catalog_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/internal/flow/catalog"
	"github.com/headrace-dev/headrace/internal/limits"
)

// checker returns a function that checks each document of a file against the schema.
func checker(t *testing.T) func(file string) error {
	t.Helper()
	source, err := jsonschema.UnmarshalJSON(bytes.NewReader(catalog.Schema()))
	compiler := jsonschema.NewCompiler()
	if err := errors.Join(err, compiler.AddResource("flow.schema.json", source)); err != nil {
		t.Fatal(err)
	}
	schema := compiler.MustCompile("flow.schema.json")
	return func(file string) error {
		for decoder := yaml.NewDecoder(strings.NewReader(file)); ; {
			var document any
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if err := schema.Validate(document); err != nil {
				return err
			}
		}
	}
}

func parses(file string) bool {
	_, faults := flow.Parse(&flowv1.Source{Text: file}, limits.Default())
	return len(faults) == 0
}

func node(fields string) string { return "{name: t, nodes: [{name: N, " + fields + "}]}" }

func TestSchemaAcceptsTheConformanceFlows(t *testing.T) {
	check := checker(t)
	files, _ := filepath.Glob("../../../e2e/testdata/conformance/*.yaml")
	checked := 0
	for _, file := range files {
		var cases []struct {
			Name, Flow string
			Expect     struct{ Invalid []string }
		}
		data, err := os.ReadFile(file)
		if err := errors.Join(err, yaml.Unmarshal(data, &cases)); err != nil {
			t.Fatal(err)
		}
		for _, c := range cases {
			if c.Expect.Invalid != nil {
				continue
			}
			checked++
			if err := check(c.Flow); err != nil {
				t.Errorf("%s: %v", c.Name, err)
			}
		}
	}
	if checked == 0 {
		t.Fatal("found no flows")
	}
}

func TestSchemaAcceptsEverySpelling(t *testing.T) {
	check := checker(t)
	for _, file := range []string{
		"{name: 2027, kind: Flow, edges: [{from: 1, port: true, to: B}]}",
		"{name: c, kind: connection, type: http, headers: {X-Version: 2}}",
		"name: t\nedges:\nnodes:\n  - name: Start\n    start:\n    timeout:\n",
		node("condition: {operator: GREATER_THAN, value: 5.5}"),
		node("condition: {value: false, ignore_case: true}"),
		node("if_else: {default_route: true}"),
		node("http: {method: post, url: 'https://example.com', json: [1, null], accept_status: [404]}"),
		node("transform: {value: null}, on_error: Default, default_value: {a: 1}"),
		node("model: {output_schema: {}, temperature: 0}"),
		node("model: {allow_truncated: yes, temperature: '0.5'}, max_retries: '2'"),
		node("condition: {operator: is not-empty}"),
		node("http: {url: u, accept_status: 404}"),
		node("wait: {duration: 1 Week 2 days}"),
		node("wait: {duration: 30s}, timeout: 1h30m, retry_interval: 250ms"),
		node("wait: {duration: 3d}, timeout: 1.5, retry_interval: '2'"),
	} {
		if err := check(file); err != nil || !parses(file) {
			t.Errorf("%s: the parser takes it: %v; the schema says %v", file, parses(file), err)
		}
	}
}

func TestSchemaRefusesAndNamesThePlace(t *testing.T) {
	check := checker(t)
	for file, want := range map[string]string{
		"[]":                          "want object",
		"{nodes: []}":                 "missing property 'name'",
		"{name: t, kind: flwo}":       "/kind",
		"{name: t, flow: {}}":         "'flow' not allowed",
		"{name: t, type: http}":       "'type' not allowed",
		"{name: c, kind: connection}": "missing property 'type'",
		"{name: c, kind: connection, type: http, nodes: []}": "'nodes' not allowed",
		"{name: t, max_passes: 0}":                           "/max_passes",
		"{name: t, edges: [{from: A}]}":                      "missing property 'to'",
		"{name: t, nodes: [null]}":                           "/nodes/0",
		node("start: {}, output: {}"):                        "subschemas 0, 1 matched",
		node("model: {promt: hi}"):                           "'promt' not allowed",
		node("model: {prompt: {input: null}}"):               "/model/prompt",
		node("model: {temperature: 3}"):                      "/model/temperature",
		node("condition: {operator: equal}"):                 "/condition/operator",
		node("router: {routes: [{value: a}]}"):               "missing property 'name'",
		node("http: null"):                                   "/nodes/0/http",
		node("http: {url: u, accept_status: [99]}"):          "/http/accept_status/0",
		node("set: {values: [1]}"):                           "/set/values",
		node("wait: {duration: soon}"):                       "/wait/duration",
		node("wait: {duration: 5 moons}"):                    "/wait/duration",
		node("output: {}, at_most_once: maybe"):              "/at_most_once",
		node("wait: {duration: -1}"):                         "/wait/duration",
		node("output: {}, max_retries: 1.5"):                 "/max_retries",
	} {
		if err := check(file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", file, err, want)
		}
		if parses(file) {
			t.Errorf("%s: the schema refuses what the parser takes", file)
		}
	}
}

// The parser leaves this to the checks on the graph.
func TestSchemaDemandsAKind(t *testing.T) {
	if err := checker(t)(node("timeout: 1s")); err == nil || !strings.Contains(err.Error(), "none matched") {
		t.Errorf("got %v", err)
	}
}
