package flowtest

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/headrace-dev/headrace/internal/value"
)

// shortValue is the most JSON that is written on one line.
const shortValue = 90

// YAML writes a value as a person would.
func YAML(v value.Value) (string, error) { return encode(nodeOf(v)) }

// Key writes a node's path as it must stand in a test file.
func Key(path string) string {
	text, _ := YAML(path) // Text can always be written.
	return strings.TrimSpace(text)
}

func encode(n *yaml.Node) (string, error) {
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(n), encoder.Close())
	return text.String(), err
}

func nodeOf(v value.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode}
	switch v := v.(type) {
	case string:
		// The encoder cannot be trusted with a block that begins with space, or with a number that is too large for it.
		numeric := strings.Trim(v, "0123456789+-.eE") == ""
		if n.Tag, n.Value = "!!str", v; numeric || strings.TrimLeft(v, " \t\n") != v || strings.ContainsAny(v, "\r\u0085\u2028\u2029") {
			n.Style = yaml.DoubleQuotedStyle
		}
		return n
	case []value.Value:
		n.Kind = yaml.SequenceNode
		for _, item := range v {
			n.Content = append(n.Content, nodeOf(item))
		}
	case *value.Object:
		n.Kind = yaml.MappingNode
		for name, item := range v.All() {
			n.Content = append(n.Content, nodeOf(name), nodeOf(item))
		}
	default:
		n.Value = string(value.JSON(v))
		return n
	}
	if json := string(value.JSON(v)); len(json) <= shortValue && !strings.Contains(json, `\n`) {
		n.Style = yaml.FlowStyle
	}
	return n
}
