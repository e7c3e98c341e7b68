package cli

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/headrace-dev/headrace/internal/flowtest"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/testenv/manual"
	"github.com/headrace-dev/headrace/internal/value"
)

func nested(text string) string {
	return "  " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n  ") + "\n"
}

// asFlow puts nodes between a start and an output, after those that the manual's examples read.
func asFlow(nodes string) string {
	text := "name: example\nnodes:\n- {name: Start, start: {}}\n- {name: Search, retrieve: {knowledge_base: handbook}}\n"
	if strings.Contains(nodes, "node: Assistant") {
		text += "- {name: Assistant, agent: {memory: {}}}\n"
	}
	return text + nodes + "- {name: Done, output: {}}\n"
}

// completed makes a block into a whole file.
func completed(b manual.Block) string {
	switch b.Marks["in"] {
	case "node":
		return asFlow("- name: Example\n" + nested(b.Text))
	case "agent":
		return asFlow("- name: Example\n  agent:\n" + nested(nested("tools: [{name: refund, calculator: {}}]\n"+b.Text)))
	case "trigger":
		return "kind: trigger\nname: example\nflow: refund\n" + b.Text
	case "test":
		return "tests:\n- name: example\n" + nested(b.Text)
	}
	if strings.HasPrefix(b.Text, "- ") {
		return asFlow(b.Text)
	}
	return b.Text
}

func TestTheManualsYAMLIsValid(t *testing.T) {
	sh := newShell(t)
	sh.env["SECRET"] = "c2lnbmluZyBzZWNyZXQgb2YgdGhlIG1hbnVhbA=="
	sh.run(0, "apply", "testdata/manual.yaml")
	sh.run(0, "flows", "alias", "note-order", "prod")
	for _, page := range manual.Pages(t) {
		for _, b := range page.Blocks {
			if b.Language != "yaml" {
				continue
			}
			t.Run(b.Place, func(t *testing.T) {
				sh, text := *sh, completed(b)
				sh.t = t
				switch path := writeFile(t, "example.yaml", text); {
				case b.Marks["of"] == "other":
					mapping(t, text)
				case b.Marks["of"] == "helm":
					fitsTheChart(t, text)
				case b.Marks["of"] == "prices":
					sh.run(0, "whoami", "--model-prices", path)
				case strings.HasPrefix(text, "tests:"):
					if _, problems := flowtest.Read(path, text, limits.Default()); problems != nil {
						t.Error(problems)
					}
				default:
					sh.run(0, "validate", path)
				}
			})
		}
	}
}

func mapping(t *testing.T, text string) (fields map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &fields); err != nil {
		t.Fatal(err)
	}
	return fields
}

// overlay merges values as Helm does.
func overlay(base, top map[string]any) map[string]any {
	merged := maps.Clone(base)
	for name, v := range top {
		under, was := base[name].(map[string]any)
		if over, is := v.(map[string]any); was && is {
			v = overlay(under, over)
		}
		merged[name] = v
	}
	return merged
}

func fitsTheChart(t *testing.T, text string) {
	const chart = "../../charts/headrace"
	rules, err := schema.Compile(textOf(t, chart, "values.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	merged, _ := json.Marshal(overlay(mapping(t, textOf(t, chart, "values.yaml")), mapping(t, text)))
	values, _ := value.Parse(merged)
	if err := rules.Validate(values); err != nil {
		t.Error(err)
	}
}
