package flowtest

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/value"
)

func position(mapping *yaml.Node, name string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == name {
			return i
		}
	}
	return -1
}

// field returns a mapping's value, which is added if it is missing.
func field(mapping *yaml.Node, name string) *yaml.Node {
	if position(mapping, name) < 0 {
		mapping.Content = append(mapping.Content, nodeOf(name), &yaml.Node{Kind: yaml.MappingNode})
	}
	return mapping.Content[position(mapping, name)+1]
}

// edit changes the tests of a file's text, and keeps its comments.
func edit(text string, change func(tests *yaml.Node) error) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		return "", err
	}
	if len(document.Content) != 1 || document.Content[0].Kind != yaml.MappingNode {
		return "", errors.New("is not a test file")
	}
	tests := field(document.Content[0], "tests")
	if tests.Kind != yaml.SequenceNode && len(tests.Content) > 0 {
		return "", errors.New("tests must be a list")
	}
	tests.Kind, tests.Tag, tests.Value, tests.Style = yaml.SequenceNode, "", "", 0
	if err := change(tests); err != nil {
		return "", err
	}
	return encode(&document)
}

func nameOf(test *yaml.Node) string {
	if i := position(test, "name"); i >= 0 {
		return norm.NFC.String(strings.TrimSpace(test.Content[i+1].Value))
	}
	return ""
}

// Add returns a test file's text with one more test. A recorded test of that name is replaced, and any other is an error.
func Add(text, name, test string) (string, error) {
	var added yaml.Node
	if err := yaml.Unmarshal([]byte(test), &added); err != nil || len(added.Content) != 1 {
		return "", errors.Join(errors.New("the recording cannot be read"), err)
	}
	n := added.Content[0]
	*field(n, "name") = *nodeOf(name)
	return edit(text, func(tests *yaml.Node) error {
		switch i := slices.IndexFunc(tests.Content, func(other *yaml.Node) bool { return nameOf(other) == nameOf(n) }); {
		case i < 0:
			tests.Content = append(tests.Content, n)
		case position(tests.Content[i], "recorded") < 0:
			return errors.New("has a test of that name which is not a recording; choose another --name")
		default:
			n.HeadComment, tests.Content[i] = tests.Content[i].HeadComment, n
		}
		return nil
	})
}

// Accept returns a test file's text in which recorded tests have new snapshots, by their names.
// Assertions that a person has added stay, and so does an output that is checked more loosely.
func Accept(text string, snapshots map[string]value.Value) (string, error) {
	return edit(text, func(tests *yaml.Node) error {
		for _, test := range tests.Content {
			snapshot := snapshots[nameOf(test)]
			if snapshot == nil {
				continue
			}
			*field(test, "recorded") = *nodeOf(value.Field(snapshot, "recorded"))
			expect := field(test, "expect")
			for _, name := range []string{"state", "output", "error", "path"} {
				at, now := position(expect, name), value.Field(value.Field(snapshot, "expect"), name)
				switch {
				case name == "output" && at >= 0 && expect.Content[at+1].Kind == yaml.MappingNode && position(expect.Content[at+1], "equals") < 0:
				case now != nil:
					*field(expect, name) = *nodeOf(now)
				case at >= 0:
					expect.Content = slices.Delete(expect.Content, at, at+2)
				}
			}
		}
		return nil
	})
}
