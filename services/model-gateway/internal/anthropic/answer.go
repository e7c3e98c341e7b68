package anthropic

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

// piece is a block of an answer, or a delta to one or to the message.
type piece struct {
	Type       string         `json:"type"`
	Text       string         `json:"text"`
	Thinking   string         `json:"thinking"`
	Signature  string         `json:"signature"`
	Data       string         `json:"data"`
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	Input      jsontext.Value `json:"input"`
	Fragment   string         `json:"partial_json"`
	StopReason string         `json:"stop_reason"`
}

type usage struct {
	Input      uint32 `json:"input_tokens"`
	Output     uint32 `json:"output_tokens"`
	CacheRead  uint32 `json:"cache_read_input_tokens"`
	CacheWrite uint32 `json:"cache_creation_input_tokens"`
	Details    struct {
		Thinking uint32 `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

type message struct {
	Content    []piece `json:"content"`
	StopReason string  `json:"stop_reason"`
	Usage      usage   `json:"usage"`
}

// reader reads one reply. A stream's blocks come one after another.
type reader struct {
	call   *provider.Call
	answer *provider.Answer

	mould sse.Mould
	say   func(*provider.Answer, string) error // takes the text of an event that fits the mould

	block   piece
	draft   *provider.Draft
	reason  string
	usage   usage
	stopped bool
}

// Complete implements provider.Decoder.
func (r *reader) Complete() bool { return r.stopped }

// Whole implements provider.Decoder.
func (r *reader) Whole(body []byte) error {
	var whole message
	if json.Unmarshal(body, &whole, provider.Lenient) != nil || whole.StopReason == "" {
		return reported(r.call, body)
	}
	r.reason, r.usage = whole.StopReason, whole.Usage
	for _, b := range whole.Content {
		if err := r.start(b); err != nil {
			return err
		}
		if err := r.stop(); err != nil {
			return err
		}
	}
	return nil
}

// Event implements provider.Decoder.
func (r *reader) Event(event sse.Event) (bool, error) {
	if text, ok := r.mould.Match(event.Data); ok {
		return false, r.say(r.answer, text)
	}
	var e struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Block   piece   `json:"content_block"`
		Delta   piece   `json:"delta"`
		Usage   usage   `json:"usage"`
	}
	if json.Unmarshal(event.Data, &e, provider.Lenient) != nil || e.Type == "error" || string(event.Name) == "error" {
		return false, reported(r.call, event.Data)
	}
	switch e.Type {
	case "message_start":
		r.usage = e.Message.Usage
	case "content_block_start":
		return false, r.start(e.Block)
	case "content_block_delta":
		return false, r.extend(&e.Delta, event.Data)
	case "content_block_stop":
		return false, r.stop()
	case "message_delta": // Its counts are totals, but may leave some out.
		was, is := r.usage, e.Usage
		r.usage = usage{cmp.Or(is.Input, was.Input), cmp.Or(is.Output, was.Output),
			cmp.Or(is.CacheRead, was.CacheRead), cmp.Or(is.CacheWrite, was.CacheWrite), cmp.Or(is.Details, was.Details)}
		r.reason = cmp.Or(e.Delta.StopReason, r.reason)
	case "message_stop":
		r.stopped = true
	}
	return r.stopped, nil
}

func (r *reader) start(b piece) error {
	r.block, r.draft = b, nil
	switch b.Type {
	case "text":
		return r.answer.Text(b.Text)
	case "thinking":
		r.answer.Break()
		return r.answer.Reasoning(b.Thinking)
	case "redacted_thinking":
		r.answer.Break()
		r.block.Signature = redacted + b.Data
	case "tool_use":
		r.draft = r.answer.ToolCall(b.ID, b.Name)
		return r.answer.Extend(r.draft, "")
	}
	return nil
}

func (r *reader) extend(delta *piece, data []byte) error {
	switch {
	case delta.Type == "text_delta":
		r.say = (*provider.Answer).Text
		r.mould.Learn(data, `"text":`, delta.Text)
		return r.answer.Text(delta.Text)
	case delta.Type == "thinking_delta":
		r.say = (*provider.Answer).Reasoning
		r.mould.Learn(data, `"thinking":`, delta.Thinking)
		return r.answer.Reasoning(delta.Thinking)
	case delta.Type == "signature_delta":
		r.block.Signature += delta.Signature
		return r.answer.Spend(len(delta.Signature))
	case delta.Fragment != "" && r.draft != nil:
		r.block.Input = nil // The block began with a placeholder.
		return r.answer.Extend(r.draft, delta.Fragment)
	default:
		return nil
	}
}

func (r *reader) stop() error {
	b, draft := r.block, r.draft
	r.block, r.draft = piece{}, nil
	switch {
	case draft != nil:
		return r.answer.Extend(draft, string(b.Input))
	case b.Signature != "":
		return r.answer.SealReasoning(api, []byte(b.Signature))
	default:
		return nil
	}
}

func (r *reader) finish() (*modelv1.ChatChunk, error) {
	u := r.usage
	counted := &modelv1.Usage{
		InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output,
		CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite, ReasoningTokens: u.Details.Thinking,
	}
	switch r.reason {
	case "end_turn", "stop_sequence":
		return r.answer.Finish(provider.FinishStop, counted)
	case "tool_use":
		return r.answer.Finish(provider.FinishToolCalls, counted)
	case "max_tokens", "model_context_window_exceeded":
		return r.answer.Finish(provider.FinishLength, counted)
	case "refusal":
		return nil, r.call.Fault(provider.Refused, "the model refused")
	default:
		return nil, r.call.Fault(provider.Broken, "the answer ended with the reason %q", r.reason)
	}
}
