package openai

import (
	"encoding/base64"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// Providers want their reasoning and signatures back with the results of tool calls, but typed clients drop the
// fields that they do not know. The one place that every client keeps is a call's id. So the first call's id
// carries the answer's outline: its parts in order, with reasoning and seals, less the text and the calls' content.
// The outline is the caller's own to change, like the rest of their history, so nothing signs it.

// outlineMark stands between an id and its outline, which keeps to the characters that ids usually have.
const outlineMark = "__hr1_"

// pack returns what to add to the id of an answer's first call: nothing, if the visible message says it all.
func pack(parts []*modelv1.Part) (string, error) {
	if !slices.ContainsFunc(parts, func(p *modelv1.Part) bool { return p.GetSeal() != nil || isReasoning(p) }) {
		return "", nil
	}
	outline := &modelv1.Message{}
	for _, part := range parts {
		kept := &modelv1.Part{Content: part.GetContent(), Seal: part.GetSeal()}
		if call := part.GetToolCall(); call != nil {
			kept.Content = &modelv1.Part_ToolCall{ToolCall: &modelv1.ToolCall{Id: call.GetId()}}
		} else if !isReasoning(part) {
			kept.Content = &modelv1.Part_Text{}
		}
		outline.Parts = append(outline.Parts, kept)
	}
	data, err := proto.Marshal(outline)
	return outlineMark + base64.RawURLEncoding.EncodeToString(data), err
}

func isReasoning(part *modelv1.Part) bool {
	_, ok := part.GetContent().(*modelv1.Part_Reasoning)
	return ok
}

func splitID(sent string) (id, packed string) {
	id, packed, _ = strings.Cut(sent, outlineMark)
	return id, packed
}

func unpack(packed string) ([]*modelv1.Part, error) {
	outline := &modelv1.Message{}
	data, err := base64.RawURLEncoding.DecodeString(packed)
	if err != nil || proto.Unmarshal(data, outline) != nil {
		return nil, badField("id", "has been cut or changed; it carries the model's reasoning, so send it back whole")
	}
	return outline.GetParts(), nil
}

// fill puts the text and the calls that a client sent into an outline. What the outline has no place for comes last.
func fill(outline []*modelv1.Part, text string, calls []*modelv1.ToolCall) []*modelv1.Part {
	unplaced := make(map[string]*modelv1.ToolCall, len(calls))
	for _, call := range calls {
		unplaced[call.GetId()] = call
	}
	placed := map[*modelv1.ToolCall]bool{}
	var parts []*modelv1.Part
	for _, part := range outline {
		switch slot := part.GetContent().(type) {
		case *modelv1.Part_Reasoning:
			parts = append(parts, part)
		case *modelv1.Part_Text:
			if slot.Text, text = text, ""; slot.Text != "" || part.GetSeal() != nil {
				parts = append(parts, part)
			}
		case *modelv1.Part_ToolCall:
			if call := unplaced[slot.ToolCall.GetId()]; call != nil {
				delete(unplaced, call.GetId())
				slot.ToolCall, placed[call] = call, true
				parts = append(parts, part)
			}
		}
	}
	if text != "" {
		parts = append(parts, textPart(text))
	}
	for _, call := range calls {
		if !placed[call] {
			parts = append(parts, callPart(call))
		}
	}
	return parts
}
