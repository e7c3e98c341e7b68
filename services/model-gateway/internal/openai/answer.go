package openai

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

// completionReader reads a reply of Chat Completions.
type completionReader struct {
	call   *provider.Call
	answer *provider.Answer

	mould sse.Mould
	say   func(*provider.Answer, string) error // takes the text of an event that fits the mould

	chunk   chunk // reused, to keep its list of choices
	spoke   bool
	calls   map[int]*provider.Draft
	details details
	refusal strings.Builder
	reason  string
	usage   usage
}

// Complete implements provider.Decoder.
func (r *completionReader) Complete() bool { return r.reason != "" }

// Whole implements provider.Decoder.
func (r *completionReader) Whole(body []byte) error {
	switch err := r.add(body); {
	case err != nil:
		return err
	case r.reason == "" && !r.spoke:
		return reported(r.call, body)
	}
	r.reason = cmp.Or(r.reason, provider.FinishStop) // JSON that parses was not cut short.
	return nil
}

// Event implements provider.Decoder.
func (r *completionReader) Event(event sse.Event) (bool, error) {
	switch {
	case string(event.Name) == "error":
		return false, reported(r.call, event.Data)
	case string(event.Name) == "ping":
		return false, nil
	case string(event.Data) == "[DONE]":
		return true, nil
	}
	if text, ok := r.mould.Match(event.Data); ok {
		return false, r.say(r.answer, text)
	}
	err := r.add(event.Data)
	if err == nil && len(r.chunk.Choices) == 1 {
		r.learn(event.Data, &r.chunk.Choices[0])
	}
	return false, err
}

// learn makes a mould of an event that holds only text, or only reasoning. Its other
// fields, being the same in every event that fits, would change nothing if read again.
func (r *completionReader) learn(data []byte, c *choice) {
	said := &c.Delta
	switch text, thought := said.Content.text, said.thought(); {
	case c.Index != 0 || c.FinishReason != "" || !said.wordsOnly() || (text == "") == (thought == ""):
	case text != "":
		r.mould.Learn(data, `"content":`, text)
		r.say = (*provider.Answer).Text
	case said.Reasoning == "":
		r.mould.Learn(data, `"reasoning_content":`, thought)
		r.say = (*provider.Answer).Reasoning
	case said.ReasoningContent == "":
		r.mould.Learn(data, `"reasoning":`, thought)
		r.say = (*provider.Answer).Reasoning
	}
}

func (r *completionReader) add(data []byte) error {
	c := &r.chunk
	*c = chunk{Choices: c.Choices[:0]}
	if err := json.Unmarshal(data, c, provider.Lenient); err != nil {
		return r.call.Fault(provider.Broken, "the server sent something other than a chat answer: %s", data)
	}
	if c.Error != nil || (c.Message != nil && len(c.Choices) == 0) {
		return reported(r.call, data)
	}
	r.count(cmp.Or(c.Usage, c.Groq.Usage))
	for i := range c.Choices {
		if c.Choices[i].Index == 0 {
			return r.addChoice(&c.Choices[i])
		}
	}
	return nil
}

// count keeps the latest usage, since servers that count in every chunk send running totals.
func (r *completionReader) count(counted *usage) {
	if counted != nil && *counted != (usage{}) {
		r.usage = *counted
	}
}

func (r *completionReader) addChoice(c *choice) error {
	if c.Error != nil {
		return describe(r.call, c.Error, "")
	}
	r.count(c.Usage)
	r.reason = cmp.Or(c.FinishReason, r.reason)
	said := &c.Delta
	if !r.spoke && said.empty() { // Some servers repeat the whole message at the end of a stream.
		said = &c.Message
	}
	r.spoke = r.spoke || !said.empty()
	r.refusal.WriteString(said.Refusal)
	if err := r.answer.Spend(len(said.Refusal) + r.details.add(said.Details)); err != nil {
		return err
	}
	if err := r.answer.Reasoning(said.thought()); err != nil {
		return err
	}
	if err := r.answer.Text(said.Content.text); err != nil {
		return err
	}
	for _, f := range said.Calls {
		if err := r.addFragment(f, said == &c.Message); err != nil {
			return err
		}
	}
	return nil
}

// addFragment joins a call's pieces by index. Some servers give every call the index 0, or
// none, so a new id begins a new call, as does a name without an id after whole arguments.
func (r *completionReader) addFragment(f fragment, whole bool) error {
	name, draft := f.Function.Name, r.calls[f.Index]
	if whole || draft == nil || f.ID != "" && draft.ID != "" && f.ID != draft.ID && name != "" ||
		name != "" && (f.Function.Arguments != "" || name != draft.Name) && draft.Closed() {
		if draft = r.answer.ToolCall(f.ID, name); r.calls == nil {
			r.calls = map[int]*provider.Draft{}
		}
		r.calls[f.Index] = draft
	}
	draft.ID, draft.Name = cmp.Or(draft.ID, f.ID), cmp.Or(draft.Name, name)
	return r.answer.Extend(draft, string(f.Function.Arguments))
}

// finish judges an answer that has ended. An ending that it does not know is a failure, since the text may be incomplete.
func (r *completionReader) finish() (*modelv1.ChatChunk, error) {
	if r.refusal.Len() > 0 {
		return nil, r.call.Fault(provider.Refused, "the model refused: %s", r.refusal.String())
	}
	if len(r.details) > 0 {
		if err := r.answer.SealReasoning(detailsSeal, r.details.encode()); err != nil {
			return nil, err
		}
	}
	switch strings.ToLower(r.reason) {
	case "stop", "eos", "eos_token", "end_turn", "stop_sequence":
		return r.answer.Finish(provider.FinishStop, r.usage.neutral())
	case "length", "max_tokens", "model_length":
		return r.answer.Finish(provider.FinishLength, r.usage.neutral())
	case "tool_calls", "function_call":
		return r.answer.Finish(provider.FinishToolCalls, r.usage.neutral())
	case "content_filter":
		return nil, r.call.Fault(provider.Refused, "the provider's content filter stopped the answer")
	default:
		return nil, r.call.Fault(provider.Broken, "the answer ended with the reason %q", r.reason)
	}
}
