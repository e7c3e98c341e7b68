package provider

import (
	"crypto/rand"
	"errors"
	"iter"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

// partCost is what a part counts against the cap on replies, so that empty ones cannot pile up.
const partCost = 16

// errAbandoned ends the reading of an answer that the caller no longer wants.
var errAbandoned = errors.New("abandoned")

// Answer gathers one reply's parts for its finish, and passes text and reasoning on as they come.
// An adapter returns at once any error that a method gives it.
type Answer struct {
	call  *Call
	names *Names
	yield func(*modelv1.ChatChunk, error) bool // nil if only the finish is wanted
	room  int
	parts []*Draft
	open  *Draft // the part that more of the same kind would extend

	mustCall bool
}

type partKind int

const (
	textPart partKind = iota
	reasoningPart
	callPart
)

// Draft is a part that is still being written.
type Draft struct {
	// ID and Name are a tool call's, as the provider gives them.
	ID, Name string
	Seal     *modelv1.Seal

	kind partKind
	text strings.Builder
}

// Closed reports whether a call's arguments so far are a whole JSON object.
func (d *Draft) Closed() bool {
	text := strings.TrimSpace(d.text.String())
	return strings.HasSuffix(text, "}") && jsontext.Value(text).IsValid()
}

// Stream makes a Chat of a function that fills an answer and returns what Answer.Finish does. It checks the request first.
func Stream(req *modelv1.ChatRequest, fill func(*Answer) (*modelv1.ChatChunk, error)) iter.Seq2[*modelv1.ChatChunk, error] {
	return func(yield func(*modelv1.ChatChunk, error) bool) {
		if err := check(req); err != nil {
			yield(nil, err)
			return
		}
		a := &Answer{}
		if !req.GetWhole() {
			a.yield = yield
		}
		if last, err := fill(a); !errors.Is(err, errAbandoned) {
			yield(last, err)
		}
	}
}

// Begin names the call whose reply this is, and the names that its request used. It comes before any other method.
func (a *Answer) Begin(call *Call, names *Names) {
	a.call, a.names, a.room = call, names, call.endpoint.Limits.ReplyBytes
}

// RequireCall makes an answer without a tool call a failure.
func (a *Answer) RequireCall() { a.mustCall = true }

// Text adds to the answer's text.
func (a *Answer) Text(text string) error { return a.say(textPart, text, Text) }

// Reasoning adds to what the model thought.
func (a *Answer) Reasoning(text string) error { return a.say(reasoningPart, text, Reasoning) }

func (a *Answer) say(kind partKind, text string, chunk func(string) *modelv1.ChatChunk) error {
	if text == "" {
		return nil
	}
	if a.open == nil || a.open.kind != kind {
		a.start(kind)
	}
	if err := a.Extend(a.open, text); err != nil {
		return err
	}
	if a.yield != nil && !a.yield(chunk(text), nil) {
		return errAbandoned
	}
	return nil
}

func (a *Answer) start(kind partKind) *Draft {
	a.open = &Draft{kind: kind}
	a.parts = append(a.parts, a.open)
	a.room -= partCost
	return a.open
}

// Break ends the part being written, so that more text or reasoning begins another.
func (a *Answer) Break() { a.open = nil }

// SealText seals and ends the text being written, or adds an empty one for the seal.
func (a *Answer) SealText(api string, data []byte) error { return a.seal(textPart, api, data) }

// SealReasoning does the same for reasoning.
func (a *Answer) SealReasoning(api string, data []byte) error {
	return a.seal(reasoningPart, api, data)
}

func (a *Answer) seal(kind partKind, api string, data []byte) error {
	if a.open == nil || a.open.kind != kind {
		a.start(kind)
	}
	a.open.Seal, a.open = &modelv1.Seal{Provider: api, Data: data}, nil
	return a.Spend(len(data))
}

// ToolCall begins a call, whose id may be empty. Its arguments come through Extend, which must follow at least once.
func (a *Answer) ToolCall(id, name string) *Draft {
	d := a.start(callPart)
	d.ID, d.Name = id, name
	a.room -= len(id) + len(name)
	return d
}

// Extend adds a fragment, which may be empty, to a call's arguments.
func (a *Answer) Extend(d *Draft, fragment string) error {
	d.text.WriteString(fragment)
	return a.Spend(len(fragment))
}

// Spend counts bytes that the adapter holds on to against the cap on replies.
func (a *Answer) Spend(bytes int) error {
	if a.room -= bytes; a.room < 0 {
		return a.call.TooLarge()
	}
	return nil
}

// Finish ends an answer that the provider completed, or cut off if the reason is FinishLength. Whether there
// are tool calls is judged from the parts. A cut answer loses its calls, and a complete one must not be empty.
func (a *Answer) Finish(reason string, usage *modelv1.Usage) (*modelv1.ChatChunk, error) {
	message := &modelv1.Message{Role: "assistant", Parts: make([]*modelv1.Part, 0, len(a.parts))}
	spoke, ids := false, map[string]bool{}
	for _, d := range a.parts {
		part, text := &modelv1.Part{Seal: d.Seal}, d.text.String()
		switch {
		case d.kind == textPart:
			part.Content, spoke = &modelv1.Part_Text{Text: text}, spoke || strings.TrimSpace(text) != ""
		case d.kind == reasoningPart:
			part.Content = &modelv1.Part_Reasoning{Reasoning: text}
		case reason == FinishLength:
			continue
		case d.Name == "":
			return nil, a.call.Fault(Garbled, "the model called a tool without naming it")
		default:
			if d.ID == "" || ids[d.ID] {
				d.ID = "call_" + rand.Text()
			}
			if ids[d.ID] = true; strings.TrimSpace(text) == "" {
				text = "{}"
			}
			// Arguments that came as an object are the provider's own bytes, which no decoder has mended.
			text = strings.ToValidUTF8(text, "\uFFFD")
			part.Content = &modelv1.Part_ToolCall{ToolCall: &modelv1.ToolCall{Id: d.ID, Name: a.names.Original(d.Name), ArgumentsJson: text}}
		}
		message.Parts = append(message.Parts, part)
	}
	switch {
	case len(ids) > 0:
		reason = FinishToolCalls
	case reason == FinishToolCalls:
		return nil, a.call.Fault(Garbled, "the model stopped to call a tool, but named none")
	case reason != FinishLength && a.mustCall:
		return nil, a.call.Fault(Garbled, "the model called no tool, though tool_choice requires it")
	case reason != FinishLength && !spoke:
		return nil, a.call.Fault(Empty, "the answer is empty")
	}
	if usage == nil {
		usage = &modelv1.Usage{}
	}
	usage.TotalTokens = max(usage.GetTotalTokens(), usage.GetInputTokens()+usage.GetOutputTokens())
	last := Finish(reason, usage)
	last.GetFinish().Message = message
	return last, nil
}
