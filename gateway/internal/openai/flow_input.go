package openai

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

const historyHeader = "Headrace-History"

// call turns the messages into a run's input and files. A flow has its own prompts and memory,
// so it gets only the last message unless its schema or the caller asks for more.
func (c *chatRequest) call(header http.Header, schema *value.Object) (call flows.Call, _ error) {
	turns, err := conversation(c.Messages)
	if err != nil {
		return call, err
	}
	if i := slices.IndexFunc(c.Messages, func(m message) bool { return m.Role == "tool" || len(m.ToolCalls) > 0 }); i >= 0 {
		return call, within("messages", i, badField("role", "a flow takes no tool calls or their results"))
	}
	last := len(turns) - 1
	if turns[last].GetRole() != "user" {
		return call, within("messages", last, badField("role", "the last message to a flow must be the user's"))
	}
	var metadata struct {
		SessionID string `json:"session_id"`
		History   string `json:"history"`
	}
	if given(c.Metadata) && json.Unmarshal(c.Metadata, &metadata) != nil {
		return call, badField("metadata", "must be an object whose session_id and history are texts")
	}
	call.Session = cmp.Or(metadata.SessionID, header.Get(flows.SessionHeader))
	if !utf8.ValidString(call.Session) {
		return call, wire.Invalid("%s is not valid UTF-8", flows.SessionHeader)
	}
	history := cmp.Or(metadata.History, header.Get(historyHeader))
	takesAll := value.Field(value.Field(properties(schema), "messages"), "type") == "array"
	switch {
	case history != "" && history != "last" && history != "transcript":
		return call, badField("metadata.history", `must be "last" or "transcript", not %s`, fault.Quote(history))
	case history == "last", history == "" && !takesAll:
		turns = turns[last:]
	}
	call.Files = attachments(turns)
	switch {
	case takesAll:
		call.Input = value.NewObject(1).Set("messages", listed(turns))
	case len(turns) > 1:
		call.Input, err = shaped(transcript(turns), schema)
	default:
		call.Input, err = shaped(said(turns[0]), schema)
	}
	return call, err
}

func properties(schema *value.Object) *value.Object {
	if schema != nil {
		if found, ok := value.Field(schema, "properties").(*value.Object); ok {
			return found
		}
	}
	return value.NewObject(0)
}

// shaped reads a text as the input that a schema asks for. The executor checks it.
func shaped(text string, schema *value.Object) (value.Value, error) {
	if schema == nil || value.Field(schema, "type") == "string" {
		return text, nil
	}
	parsed, err := value.Parse([]byte(strings.TrimPrefix(text, "\uFEFF")))
	_, isObject := parsed.(*value.Object)
	kind, field := value.Field(schema, "type"), onlyText(schema)
	kinds, _ := kind.([]value.Value)
	switch {
	case field != "" && !isObject && !strings.HasPrefix(strings.TrimSpace(text), `{"`): // Broken JSON is a mistake, and no text.
		return value.NewObject(1).Set(field, text), nil
	case slices.Contains(kinds, value.Value("string")) && (err != nil || !isOtherThanText(parsed, kinds)):
		return text, nil
	case err == nil:
		return parsed, nil
	case kind == nil && properties(schema).Len() == 0:
		return text, nil
	default:
		return nil, badField("messages", "this flow has an input_schema, so the message must be JSON that fits it: %v", err)
	}
}

// isOtherThanText reports whether a value has one of a schema's types beside string.
func isOtherThanText(v value.Value, kinds []value.Value) bool {
	kind := value.TypeName(v)
	if kind == "number" && !slices.Contains(kinds, value.Value(kind)) && !strings.ContainsAny(value.Text(v), ".eE") {
		kind = "integer"
	}
	return kind != "string" && slices.Contains(kinds, value.Value(kind))
}

// onlyText names the field that a plain text can only be meant for: the one that is required, or the only one.
func onlyText(schema *value.Object) string {
	fields := properties(schema)
	var name string
	if required, _ := value.Field(schema, "required").([]value.Value); len(required) == 1 {
		name, _ = required[0].(string)
	} else if len(required) == 0 && fields.Len() == 1 {
		name = fields.Keys()[0]
	}
	if value.Field(value.Field(fields, name), "type") != "string" {
		return ""
	}
	return name
}

// said is a message's texts, a line apart.
func said(turn *modelv1.Message) string {
	var lines []string
	for _, part := range turn.GetParts() {
		if text := part.GetText(); text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, "\n")
}

func listed(turns []*modelv1.Message) []value.Value {
	list := make([]value.Value, len(turns))
	for i, turn := range turns {
		list[i] = value.NewObject(2).Set("role", turn.GetRole()).Set("content", said(turn))
	}
	return list
}

func transcript(turns []*modelv1.Message) string {
	paragraphs := make([]string, len(turns))
	for i, turn := range turns {
		paragraphs[i] = turn.GetRole() + ": " + said(turn)
	}
	return strings.Join(paragraphs, "\n\n")
}

func attachments(turns []*modelv1.Message) (files []*modelv1.Attachment) {
	for _, turn := range turns {
		for _, part := range turn.GetParts() {
			if file := part.GetAttachment(); file != nil {
				file.Name = cmp.Or(file.GetName(), fmt.Sprintf("attachment-%d", len(files)+1))
				files = append(files, file)
			}
		}
	}
	return files
}
