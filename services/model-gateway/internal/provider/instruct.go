package provider

import (
	"slices"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// What an API has no setting for is asked of the model in words.

// CallInstruction stands in for a tool choice that forces a call. Answer.RequireCall holds the model to it.
const CallInstruction = "Answer by calling one of the tools. Do not answer in text."

// JSONInstruction asks for a JSON object that fits a schema, or for any if the schema is "".
func JSONInstruction(schema string) string {
	const bare = "Answer with one JSON object and nothing else, without a code fence."
	if schema == "" {
		return bare
	}
	return bare + " It must fit this JSON Schema:\n" + schema
}

// ChosenTools returns the tools that the request's choice leaves to the model.
func ChosenTools(req *modelv1.ChatRequest) []*modelv1.Tool {
	switch mode, name := ToolChoice(req); mode {
	case "none":
		return nil
	case "tool":
		return slices.DeleteFunc(slices.Clone(req.GetTools()), func(tool *modelv1.Tool) bool { return tool.GetName() != name })
	default:
		return req.GetTools()
	}
}
