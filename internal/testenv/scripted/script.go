package scripted

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
)

// Entry is the answer to one chat request. In YAML it is a text, or a mapping
// with any of text, tools, status, delay (in seconds), finish and when.
type Entry struct {
	// Text is the assistant's message.
	Text string
	// Tools are the calls that the assistant makes. Call i of request n has the id "call_n_i".
	Tools []ToolCall
	// Status, unless zero, fails the request with that HTTP status.
	Status int
	// Delay is the time before the answer starts.
	Delay time.Duration
	// Finish is the finish reason. It defaults to "tool_calls" if there are Tools and "stop" otherwise.
	Finish string
	// When gives the entry to each request whose last message holds this text, for requests that arrive in no fixed order.
	When string
}

// ToolCall is a call that the assistant makes. In YAML it is [name, arguments]:
// arguments that are a text are sent as they are, and others as JSON.
type ToolCall struct {
	// Name is the tool's name.
	Name string
	// Arguments is sent as it is, so it may be malformed JSON.
	Arguments string
}

// UnmarshalYAML reads an entry, and refuses keys that it does not know.
func (e *Entry) UnmarshalYAML(node *yaml.Node) error {
	*e = Entry{}
	if node.Kind != yaml.MappingNode {
		return node.Decode(&e.Text)
	}
	var seconds float64
	fields := map[string]any{"text": &e.Text, "tools": &e.Tools, "status": &e.Status, "delay": &seconds, "finish": &e.Finish, "when": &e.When}
	for i := 0; i < len(node.Content); i += 2 {
		key := node.Content[i]
		field, ok := fields[key.Value]
		if !ok {
			return fmt.Errorf("line %d: a script entry has no key %q; use text, tools, status, delay, finish or when", key.Line, key.Value)
		}
		if err := node.Content[i+1].Decode(field); err != nil {
			return err
		}
	}
	e.Delay = time.Duration(seconds * float64(time.Second))
	return nil
}

// UnmarshalYAML reads a [name, arguments] pair.
func (c *ToolCall) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.SequenceNode || len(node.Content) != 2 {
		return fmt.Errorf("line %d: a tool call is [name, arguments]", node.Line)
	}
	if err := node.Content[0].Decode(&c.Name); err != nil {
		return err
	}
	arguments := node.Content[1]
	if arguments.ShortTag() == "!!str" {
		return arguments.Decode(&c.Arguments)
	}
	var err error
	c.Arguments, err = toJSON(arguments)
	return err
}

// toJSON writes a YAML value as compact JSON, with keys in their written order.
func toJSON(node *yaml.Node) (string, error) {
	if node.Kind == yaml.AliasNode {
		return toJSON(node.Alias)
	}
	if node.Kind == yaml.ScalarNode {
		var value any
		if err := node.Decode(&value); err != nil {
			return "", err
		}
		text, err := json.Marshal(value)
		return string(text), err
	}
	var items []string
	for i, child := range node.Content {
		item, err := toJSON(child)
		if err != nil {
			return "", err
		}
		if node.Kind == yaml.MappingNode && i%2 == 1 {
			items[len(items)-1] += ":" + item
		} else {
			items = append(items, item)
		}
	}
	if node.Kind == yaml.MappingNode {
		return "{" + strings.Join(items, ",") + "}", nil
	}
	return "[" + strings.Join(items, ",") + "]", nil
}

func (e *Entry) finishReason() string {
	switch {
	case e.Finish != "":
		return e.Finish
	case len(e.Tools) > 0:
		return "tool_calls"
	default:
		return "stop"
	}
}
