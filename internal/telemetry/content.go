package telemetry

import (
	"slices"

	"go.opentelemetry.io/otel/attribute"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/value"
)

// longestConversation keeps a batch of spans to a size that collectors take.
const longestConversation = 32 << 10

func text(key, content string) attribute.KeyValue {
	return attribute.String(key, clip(content, longestText))
}

// messages is a conversation in the JSON of the GenAI conventions. If it is too long, its latest parts are kept.
func messages(key, finishReason string, conversation ...*modelv1.Message) attribute.KeyValue {
	list, room := []value.Value{}, longestConversation
	for i := len(conversation) - 1; i >= 0 && room > 0; i-- {
		parts, all := []value.Value{}, conversation[i].GetParts()
		for j := len(all) - 1; j >= 0 && room > 0; j-- {
			shown := part(all[j])
			parts, room = append(parts, shown), room-len(value.JSON(shown))
		}
		slices.Reverse(parts)
		message := value.NewObject(3).Set("role", conversation[i].GetRole()).Set("parts", parts)
		if finishReason != "" {
			message.Set("role", "assistant").Set("finish_reason", finishReason)
		}
		list = append(list, message)
	}
	slices.Reverse(list)
	return attribute.String(key, string(value.JSON(list)))
}

// part leaves out the bytes of attachments, and providers' seals.
func part(p *modelv1.Part) value.Value {
	shown := value.NewObject(4)
	switch content := p.GetContent().(type) {
	case *modelv1.Part_ToolCall:
		call := content.ToolCall
		return shown.Set("type", "tool_call").Set("id", clip(call.GetId(), longestName)).Set("name", clip(call.GetName(), longestName)).
			Set("arguments", clip(call.GetArgumentsJson(), longestText))
	case *modelv1.Part_ToolResult:
		result := content.ToolResult
		return shown.Set("type", "tool_call_response").Set("id", clip(result.GetCallId(), longestName)).Set("response", clip(result.GetText(), longestText))
	case *modelv1.Part_Attachment:
		return shown.Set("type", "attachment").Set("mime_type", clip(content.Attachment.GetMediaType(), longestName))
	case *modelv1.Part_Reasoning:
		return shown.Set("type", "reasoning").Set("content", clip(content.Reasoning, longestText))
	default:
		return shown.Set("type", "text").Set("content", clip(p.GetText(), longestText))
	}
}
