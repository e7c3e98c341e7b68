package mcpclient

import (
	"fmt"
	"slices"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/schema"
	"github.com/headrace-dev/headrace/internal/suggest"
	"github.com/headrace-dev/headrace/internal/value"
)

// Only keeps the listed tools that are wanted, or all if none is. It fails if one is missing.
func Only(listed []value.Value, wanted []string) ([]value.Value, error) {
	var names []string
	for _, tool := range listed {
		names = append(names, text(tool, "name"))
	}
	for _, name := range wanted {
		if !slices.Contains(names, name) {
			return nil, fault.Refused("MCP_TOOL_NOT_FOUND", "the MCP server has no tool %s%s", fault.Quote(name), suggest.HintOrList(name, names))
		}
	}
	return slices.DeleteFunc(listed, func(tool value.Value) bool { return len(wanted) > 0 && !slices.Contains(wanted, text(tool, "name")) }), nil
}

// Name returns the server's name for a listed tool.
func Name(listed value.Value) string { return text(listed, "name") }

// Describe returns what a model is told of a listed tool. A schema that does not compile, or describes no object,
// could make a provider refuse the whole request. It moves into the description, and the server alone checks the arguments.
func Describe(listed value.Value) (description string, parameters *schema.Schema, err error) {
	description = text(listed, "description")
	if written, ok := at(listed, "input_schema").(*value.Object); ok {
		if at(written, "properties") == nil {
			written = written.Clone().Set("properties", &value.Object{})
		}
		if parameters, err = schema.Compile(value.Text(written)); err == nil && parameters.Type() == "object" {
			return description, parameters, nil
		}
		description = fmt.Sprintf("%s\nIts arguments follow this JSON Schema: %s", description, fault.Clip(value.Text(written), 8000))
	}
	parameters, err = schema.Compile(`{"type":"object","properties":{},"additionalProperties":true}`)
	return description, parameters, err
}
