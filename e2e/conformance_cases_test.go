package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// conformanceCase is one entry of a file in testdata/conformance. BASE in its flow stands for the scripted server.
type conformanceCase struct {
	Name string
	Flow string
	// Model scripts the answers. Without it, the model repeats its prompt in capitals.
	Model []scripted.Entry
	First turn `yaml:",inline"`
	// Then lists further runs in the same session.
	Then []turn
}

type turn struct {
	// Input is the empty text if omitted.
	Input yaml.Node
	// Decide lists pairs: a text in one pending approval's message, and "approve" or "reject".
	Decide [][2]string
	Expect expectation
}

// expectation leaves unchecked what it omits, except the state, which is SUCCEEDED by default.
type expectation struct {
	Output, Outputs yaml.Node
	State, Reason   string
	// Invalid and Refused are words in the faults of the flow, and in the refusal of the input.
	Invalid, Refused []string
	// Calls counts the model's requests, and Hits lists the server's other ones, since the case began.
	Calls *int
	Hits  *[]string
	// Sent and NotSent are texts that a request must, and must not, contain.
	Sent    map[int][]string
	NotSent map[int][]string `yaml:"not_sent"`
}

// readCases refuses a key that it does not know, which would otherwise go unchecked.
func readCases(t *testing.T, path string) (cases []conformanceCase) {
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	decoder := yaml.NewDecoder(file)
	decoder.KnownFields(true)
	check(t, decoder.Decode(&cases))
	if len(cases) == 0 {
		t.Fatalf("%s has no cases", path)
	}
	return cases
}

// yamlToJSON keeps the order of keys and the digits of numbers.
func yamlToJSON(t *testing.T, node *yaml.Node) string {
	var parts []string
	for _, child := range node.Content {
		parts = append(parts, yamlToJSON(t, child))
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.AliasNode:
		return yamlToJSON(t, node.Alias)
	case node.Kind == yaml.SequenceNode:
		return "[" + strings.Join(parts, ",") + "]"
	case node.Kind == yaml.MappingNode:
		var members []string
		for i := 0; i < len(parts); i += 2 {
			members = append(members, toJSON(t, node.Content[i].Value)+":"+parts[i+1])
		}
		return "{" + strings.Join(members, ",") + "}"
	case (tag == "!!int" || tag == "!!float") && json.Valid([]byte(node.Value)):
		return node.Value
	}
	var scalar any
	check(t, node.Decode(&scalar))
	return toJSON(t, scalar)
}

// holdsText reports whether a decoded JSON value has text as a key, or within a string.
func holdsText(v any, text string) bool {
	switch v := v.(type) {
	case string:
		return strings.Contains(v, text)
	case []any:
		for _, item := range v {
			if holdsText(item, text) {
				return true
			}
		}
	case map[string]any:
		for key, item := range v {
			if key == text || holdsText(item, text) {
				return true
			}
		}
	}
	return false
}
