package openai

import (
	"github.com/go-json-experiment/json"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

type response struct {
	Status     string `json:"status"`
	Error      any    `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Output []item `json:"output"`
	Usage  usage  `json:"usage"`
}

type item struct {
	Type      string     `json:"type"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Arguments string     `json:"arguments"`
	Encrypted string     `json:"encrypted_content"`
	Content   []itemPart `json:"content"`
	Summary   []itemPart `json:"summary"`
}

type itemPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// responseReader reads a reply of the Responses API.
type responseReader struct {
	call   *provider.Call
	answer *provider.Answer

	streamed bool // whether the current item's words have come as deltas
	ended    response
}

// Complete implements provider.Decoder.
func (r *responseReader) Complete() bool { return r.ended.Status != "" }

// Whole implements provider.Decoder.
func (r *responseReader) Whole(body []byte) error {
	if json.Unmarshal(body, &r.ended, provider.Lenient) != nil || r.ended.Error != nil || !r.Complete() {
		return reported(r.call, body)
	}
	for _, done := range r.ended.Output {
		if err := r.add(done); err != nil {
			return err
		}
	}
	return nil
}

// Event implements provider.Decoder.
func (r *responseReader) Event(event sse.Event) (bool, error) {
	var e struct {
		Type     string    `json:"type"`
		Delta    string    `json:"delta"`
		Item     *item     `json:"item"`
		Response *response `json:"response"`
		Error    any       `json:"error"`
	}
	switch err := json.Unmarshal(event.Data, &e, provider.Lenient); {
	case err != nil, e.Type == "error", e.Error != nil:
		return false, reported(r.call, event.Data)
	case e.Type == "response.output_text.delta":
		r.streamed = true
		return false, r.answer.Text(e.Delta)
	case e.Type == "response.reasoning_summary_text.delta", e.Type == "response.reasoning_text.delta":
		r.streamed = true
		return false, r.answer.Reasoning(e.Delta)
	case e.Type == "response.output_item.done" && e.Item != nil:
		return false, r.add(*e.Item)
	case e.Response != nil && (e.Type == "response.completed" || e.Type == "response.incomplete" || e.Type == "response.failed"):
		r.ended = *e.Response
		return true, nil
	default:
		return false, nil
	}
}

func (r *responseReader) add(done item) error {
	if done.Type == "function_call" {
		return r.answer.Extend(r.answer.ToolCall(done.CallID, done.Name), done.Arguments)
	}
	say := r.answer.Text
	if done.Type == "reasoning" {
		say = r.answer.Reasoning
	}
	for _, p := range append(done.Summary, done.Content...) {
		if p.Refusal != "" {
			return r.call.Fault(provider.Refused, "the model refused: %s", p.Refusal)
		}
		if !r.streamed {
			if err := say(p.Text); err != nil {
				return err
			}
		}
	}
	if r.streamed = false; done.Encrypted != "" {
		return r.answer.SealReasoning(responsesSeal, []byte(done.Encrypted))
	}
	return nil
}

func (r *responseReader) finish() (*modelv1.ChatChunk, error) {
	switch ended := &r.ended; {
	case ended.Error != nil:
		return nil, describe(r.call, ended.Error, "")
	case ended.Status == "completed":
		return r.answer.Finish(provider.FinishStop, ended.Usage.neutral())
	case ended.Incomplete.Reason == "max_output_tokens":
		return r.answer.Finish(provider.FinishLength, ended.Usage.neutral())
	case ended.Incomplete.Reason == "content_filter":
		return nil, r.call.Fault(provider.Refused, "the provider's content filter stopped the answer")
	default:
		return nil, r.call.Fault(provider.Broken, "the answer ended as %q %s", ended.Status, ended.Incomplete.Reason)
	}
}
