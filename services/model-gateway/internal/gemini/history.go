package gemini

import (
	"encoding/base64"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// placeholder is the signature of a call that another model made.
const placeholder = "skip_thought_signature_validator"

type content struct {
	Role  string `json:"role,omitzero"`
	Parts []part `json:"parts"`
}

type part struct {
	Text      *string   `json:"text,omitzero"`
	Thought   bool      `json:"thought,omitzero"`
	Data      *blob     `json:"inlineData,omitzero"`
	Call      *function `json:"functionCall,omitzero"`
	Response  *function `json:"functionResponse,omitzero"`
	Signature string    `json:"thoughtSignature,omitzero"`
}

type blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

// function is a call, or the response to one.
type function struct {
	ID       string         `json:"id,omitzero"`
	Name     string         `json:"name"`
	Args     jsontext.Value `json:"args,omitzero"`
	Response object         `json:"response,omitzero"`
}

func textPart(text string) part { return part{Text: &text} }

// history returns the system text and the turns. A step's responses are one turn, in the order of its calls.
func (m *Model) history(messages []*modelv1.Message, names *provider.Names) (system []part, turns []content, err error) {
	var responses []part // one for each call of the last step
	for _, message := range messages {
		role := message.GetRole()
		if role == "tool" {
			respond(responses, message, names)
			continue
		}
		parts, err := convert(message, names)
		last := len(turns) - 1
		switch {
		case err != nil:
			return nil, nil, err
		case len(parts) == 0:
		case role == "system":
			system = append(system, parts...)
		case role == "user":
			turns = append(turns, content{Role: "user", Parts: parts})
		default:
			if last >= 0 && turns[last].Role == "model" {
				turns[last].Parts = append(turns[last].Parts, parts...)
			} else {
				turns = append(turns, content{Role: "model", Parts: parts})
			}
			if responses = m.awaited(turns[len(turns)-1].Parts); len(responses) > 0 {
				turns = append(turns, content{Role: "user", Parts: responses})
			}
		}
	}
	if len(turns) == 0 || turns[0].Role != "user" {
		turns = slices.Insert(turns, 0, content{Role: "user", Parts: []part{textPart("Begin.")}})
	}
	return system, turns, nil
}

// awaited returns an empty response for each call of a step, and makes sure that the first call is signed where that is required.
func (m *Model) awaited(step []part) (responses []part) {
	for i, p := range step {
		if p.Call == nil {
			continue
		}
		if len(responses) == 0 && p.Signature == "" && !m.early() {
			step[i].Signature = base64.StdEncoding.EncodeToString([]byte(placeholder))
		}
		responses = append(responses, part{Response: &function{ID: p.Call.ID, Name: p.Call.Name}})
	}
	return responses
}

func respond(responses []part, message *modelv1.Message, names *provider.Names) {
	for _, p := range message.GetParts() {
		result, key := p.GetToolResult(), "output"
		if result.GetFailed() {
			key = "error"
		}
		id := names.Result(result.GetCallId())
		if i := slices.IndexFunc(responses, func(r part) bool { return r.Response.ID == id }); i >= 0 {
			responses[i].Response.Response = object{key: result.GetText()}
		}
	}
}

// convert keeps signed parts as they were received, and leaves out what is empty and reasoning that Gemini did not sign.
func convert(message *modelv1.Message, names *provider.Names) ([]part, error) {
	parts := make([]part, 0, len(message.GetParts()))
	for _, p := range message.GetParts() {
		out := part{Signature: string(provider.SealOf(p, api))}
		switch c := p.GetContent().(type) {
		case *modelv1.Part_Text:
			if c.Text == "" && out.Signature == "" {
				continue
			}
			out.Text = &c.Text
		case *modelv1.Part_Reasoning:
			if out.Signature == "" {
				continue
			}
			out.Text, out.Thought = &c.Reasoning, true
		case *modelv1.Part_ToolCall:
			out.Call = &function{ID: names.Call(c.ToolCall.GetId()), Name: names.Tool(c.ToolCall.GetName()), Args: provider.Arguments(c.ToolCall)}
		case *modelv1.Part_Attachment:
			mediaType, text, err := provider.Show(c.Attachment, message.GetRole())
			if err != nil {
				return nil, err
			}
			if out = textPart(text); mediaType != "" {
				out = part{Data: &blob{MediaType: mediaType, Data: c.Attachment.GetData()}}
			}
		default:
			continue
		}
		parts = append(parts, out)
	}
	return parts, nil
}
