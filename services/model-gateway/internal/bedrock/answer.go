package bedrock

import (
	"cmp"

	"github.com/go-json-experiment/json"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

// redactedMark begins a seal that holds encrypted reasoning rather than a signature. Base64 has no colon.
const redactedMark = "redacted:"

// event is the payload of any event of a stream.
type event struct {
	Index int `json:"contentBlockIndex"`
	Start struct {
		ToolUse *toolUse `json:"toolUse"`
	} `json:"start"`
	Delta struct {
		Text    string `json:"text"`
		ToolUse *struct {
			Input string `json:"input"`
		} `json:"toolUse"`
		Reasoning struct {
			Text      string `json:"text"`
			Signature string `json:"signature"`
			Redacted  string `json:"redactedContent"`
		} `json:"reasoningContent"`
	} `json:"delta"`
	StopReason string `json:"stopReason"`
	Usage      *usage `json:"usage"`
}

type usage struct {
	Input      uint32 `json:"inputTokens"`
	Output     uint32 `json:"outputTokens"`
	CacheRead  uint32 `json:"cacheReadInputTokens"`
	CacheWrite uint32 `json:"cacheWriteInputTokens"`
}

// decoder reads a stream's events, and as a provider.Decoder a whole answer.
type decoder struct {
	call   *provider.Call
	answer *provider.Answer
	api    string
	// single keeps only the first tool call, since the API cannot be asked for one.
	single bool
	// viaTool says that the answer is the input of the first tool call.
	viaTool bool

	latest event // used again for each event
	mould  sse.Mould
	index  int
	calls  map[int]*provider.Draft
	seal   []byte
	reason string
	usage  usage
}

// Whole implements provider.Decoder.
func (d *decoder) Whole(body []byte) error {
	var reply struct {
		Output struct {
			Message turn `json:"message"`
		} `json:"output"`
		StopReason string `json:"stopReason"`
		Usage      usage  `json:"usage"`
	}
	if json.Unmarshal(body, &reply, provider.Lenient) != nil || reply.StopReason == "" {
		return d.strange(body)
	}
	d.reason, d.usage = reply.StopReason, reply.Usage
	for i, b := range reply.Output.Message.Content {
		err := d.enter(i)
		switch {
		case err != nil:
		case b.ToolUse != nil:
			d.open(b.ToolUse)
			err = d.input(string(b.ToolUse.Input))
		case b.Reasoning != nil:
			err = d.reasoning(b.Reasoning.Text.Text, b.Reasoning.Text.Signature, b.Reasoning.Redacted)
		default:
			err = d.text(b.Text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Event implements provider.Decoder. Bedrock sends no events of this kind.
func (d *decoder) Event(event sse.Event) (bool, error) { return false, d.strange(event.Data) }

// Complete implements provider.Decoder.
func (d *decoder) Complete() bool { return d.reason != "" }

func (d *decoder) strange(data []byte) error {
	return d.call.Fault(provider.Broken, "the server sent something other than an answer: %s", data)
}

func (d *decoder) event(kind string, payload []byte) error {
	if text, ok := d.mould.Match(payload); ok {
		return d.text(text)
	}
	d.latest = event{Index: d.index}
	e := &d.latest
	if json.Unmarshal(payload, e, provider.Lenient) != nil {
		return d.strange(payload)
	}
	if err := d.enter(e.Index); err != nil {
		return err
	}
	switch thought := e.Delta.Reasoning; {
	case e.Delta.Text != "":
		d.mould.Learn(payload, `"text":`, e.Delta.Text)
		return d.text(e.Delta.Text)
	case e.Delta.ToolUse != nil:
		return d.input(e.Delta.ToolUse.Input)
	case e.Start.ToolUse != nil:
		d.open(e.Start.ToolUse)
		return d.input("")
	case kind == "contentBlockDelta":
		return d.reasoning(thought.Text, thought.Signature, thought.Redacted)
	case e.Usage != nil:
		d.usage = *e.Usage
	}
	d.reason = cmp.Or(e.StopReason, d.reason)
	return nil
}

// enter moves to a block. Only its index shows where one of text or reasoning begins.
func (d *decoder) enter(index int) error {
	if index == d.index {
		return nil
	}
	seal := d.seal
	d.index, d.seal = index, nil
	if len(seal) > 0 {
		return d.answer.SealReasoning(d.api, seal)
	}
	d.answer.Break()
	return nil
}

func (d *decoder) text(text string) error {
	if d.viaTool {
		return nil
	}
	return d.answer.Text(text)
}

func (d *decoder) reasoning(text, signature, redacted string) error {
	if redacted != "" && len(d.seal) == 0 {
		d.seal = []byte(redactedMark)
	}
	d.seal = append(append(d.seal, signature...), redacted...)
	if err := d.answer.Spend(len(signature) + len(redacted)); err != nil {
		return err
	}
	return d.answer.Reasoning(text)
}

func (d *decoder) open(call *toolUse) {
	if len(d.calls) > 0 && (d.single || d.viaTool) {
		return
	}
	if d.calls == nil {
		d.calls = map[int]*provider.Draft{}
	}
	if d.calls[d.index] = nil; !d.viaTool {
		d.calls[d.index] = d.answer.ToolCall(call.ID, call.Name)
	}
}

func (d *decoder) input(fragment string) error {
	switch draft, wanted := d.calls[d.index]; {
	case !wanted:
		return nil
	case d.viaTool:
		return d.answer.Text(fragment)
	default:
		return d.answer.Extend(draft, fragment)
	}
}

func (d *decoder) finish() (*modelv1.ChatChunk, error) {
	if err := d.enter(-1); err != nil {
		return nil, err
	}
	u, reason := d.usage, provider.FinishStop
	switch d.reason {
	case "end_turn", "stop_sequence":
	case "tool_use":
		if !d.viaTool {
			reason = provider.FinishToolCalls
		}
	case "max_tokens", "model_context_window_exceeded":
		reason = provider.FinishLength
	case "guardrail_intervened", "content_filtered", "refusal":
		return nil, d.call.Fault(provider.Refused, "the answer was blocked (%s)", d.reason)
	case "malformed_tool_use", "malformed_model_output":
		return nil, d.call.Fault(provider.Garbled, "the model wrote a faulty answer (%s)", d.reason)
	default:
		return nil, d.call.Fault(provider.Broken, "the answer ended early (%s)", d.reason)
	}
	return d.answer.Finish(reason, &modelv1.Usage{
		InputTokens: u.Input + u.CacheRead + u.CacheWrite, OutputTokens: u.Output, CacheReadTokens: u.CacheRead, CacheWriteTokens: u.CacheWrite,
	})
}
