package provider

import (
	"math"
	"slices"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
)

// ReasonInvalid is the reason of a request that no provider would take.
const ReasonInvalid = "INVALID_REQUEST"

// ToolChoice returns a request's choice as auto, none, required or tool, and for the last the tool's name.
func ToolChoice(req *modelv1.ChatRequest) (mode, name string) {
	if req.GetToolChoice() == "" {
		return "auto", ""
	}
	mode, name, _ = strings.Cut(req.GetToolChoice(), ":")
	return mode, name
}

func check(req *modelv1.ChatRequest) error {
	if sum := req.GetTemperature() + req.GetTopP(); math.IsNaN(sum) || math.IsInf(sum, 0) {
		return fault.Invalid(ReasonInvalid, "temperature and top_p must be finite numbers")
	}
	switch effort := req.GetReasoningEffort(); effort {
	case "", "none", "minimal", "low", "medium", "high", "xhigh":
	default:
		return fault.Invalid(ReasonInvalid, "reasoning_effort: %s is not none, minimal, low, medium, high or xhigh", fault.Quote(effort))
	}
	offered := make(map[string]bool, len(req.GetTools()))
	for _, tool := range req.GetTools() {
		if offered[tool.GetName()] {
			return fault.Invalid(ReasonInvalid, "tools: two are named %s", fault.Quote(tool.GetName()))
		}
		offered[tool.GetName()] = true
	}
	switch mode, name := ToolChoice(req); {
	case mode == "tool" && !offered[name], mode == "required" && len(offered) == 0:
		return fault.Invalid(ReasonInvalid, "tool_choice: %s asks for a tool that is not in tools", fault.Quote(req.GetToolChoice()))
	case mode != "tool" && (name != "" || !slices.Contains([]string{"auto", "none", "required"}, mode)):
		return fault.Invalid(ReasonInvalid, "tool_choice: %s is not auto, none, required or tool:NAME", fault.Quote(req.GetToolChoice()))
	}
	return checkHistory(req.GetMessages())
}

// checkHistory makes sure that the tool messages right after each call answer it once.
func checkHistory(messages []*modelv1.Message) error {
	waiting := map[string]bool{}
	for i, message := range messages {
		role := message.GetRole()
		if role != "tool" && len(waiting) > 0 {
			break
		}
		for _, part := range message.GetParts() {
			call, result := part.GetToolCall(), part.GetToolResult()
			switch {
			case call != nil && role != "assistant", (result != nil) != (role == "tool"):
				return fault.Invalid(ReasonInvalid, "messages[%d]: tool calls belong in assistant messages, and results alone in tool messages", i)
			case call != nil && waiting[call.GetId()]:
				return fault.Invalid(ReasonInvalid, "messages[%d]: two tool calls have the id %s", i, fault.Quote(call.GetId()))
			case call != nil:
				waiting[call.GetId()] = true
			case result != nil && !waiting[result.GetCallId()]:
				return fault.Invalid(ReasonInvalid, "messages[%d]: no tool call %s is waiting for a result", i, fault.Quote(result.GetCallId()))
			case result != nil:
				delete(waiting, result.GetCallId())
			}
		}
	}
	for id := range waiting {
		return fault.Invalid(ReasonInvalid, "messages: the tool call %s has no result in the tool messages right after it", fault.Quote(id))
	}
	return nil
}
