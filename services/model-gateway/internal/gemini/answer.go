package gemini

import (
	"cmp"
	"strings"

	"github.com/go-json-experiment/json"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

// chunk is a whole answer or one event of a stream. It asks for one candidate, and so reads only the first.
type chunk struct {
	Candidates []struct {
		Content struct {
			Parts []struct {
				Text      string    `json:"text"`
				Thought   bool      `json:"thought"`
				Call      *function `json:"functionCall"`
				Signature string    `json:"thoughtSignature"`
			} `json:"parts"`
		} `json:"content"`
		Index         int    `json:"index"`
		FinishReason  string `json:"finishReason"`
		FinishMessage string `json:"finishMessage"`
	} `json:"candidates"`
	Feedback struct {
		BlockReason string `json:"blockReason"`
	} `json:"promptFeedback"`
	Usage usage     `json:"usageMetadata"`
	Error *struct{} `json:"error"`
}

// usage holds running totals.
type usage struct {
	Prompt     uint32 `json:"promptTokenCount"`
	ToolPrompt uint32 `json:"toolUsePromptTokenCount"`
	Cached     uint32 `json:"cachedContentTokenCount"`
	Candidates uint32 `json:"candidatesTokenCount"`
	Thoughts   uint32 `json:"thoughtsTokenCount"`
}

// decoder implements provider.Decoder.
type decoder struct {
	call   *provider.Call
	answer *provider.Answer
	// single keeps only the first tool call, since the API cannot be asked for one.
	single, called bool

	chunk          chunk // used again for each event
	reason, detail string
	usage          usage
}

// Whole implements provider.Decoder.
func (d *decoder) Whole(body []byte) error {
	if err := d.add(body); err != nil || d.Complete() {
		return err
	}
	if len(d.chunk.Candidates) == 0 {
		return d.call.Fault(provider.Empty, "the reply has no answer: %s", body)
	}
	d.reason = "STOP" // JSON that parses was not cut short.
	return nil
}

// Event implements provider.Decoder. No event is marked as the last.
func (d *decoder) Event(event sse.Event) (bool, error) { return false, d.add(event.Data) }

// Complete implements provider.Decoder.
func (d *decoder) Complete() bool { return d.reason != "" }

func (d *decoder) add(data []byte) error {
	d.chunk = chunk{Candidates: d.chunk.Candidates[:0]}
	c := &d.chunk
	switch err := json.Unmarshal(data, c, provider.Lenient); {
	case err != nil:
		return d.call.Fault(provider.Broken, "the server sent something other than an answer: %s", data)
	case c.Error != nil:
		return reported(d.call, data)
	case c.Feedback.BlockReason != "":
		return d.call.Fault(provider.Refused, "the prompt was blocked (%s)", c.Feedback.BlockReason)
	case c.Usage != usage{}:
		d.usage = c.Usage
	}
	if len(c.Candidates) == 0 || c.Candidates[0].Index != 0 {
		return nil
	}
	candidate := &c.Candidates[0]
	d.reason, d.detail = cmp.Or(candidate.FinishReason, d.reason), cmp.Or(candidate.FinishMessage, d.detail)
	for _, p := range candidate.Content.Parts {
		var err error
		if p.Call != nil {
			err = d.addCall(p.Call, p.Signature)
		} else {
			err = d.addText(p.Text, p.Thought, p.Signature)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) addCall(call *function, signature string) error {
	if d.single && d.called {
		return nil
	}
	d.called = true
	draft := d.answer.ToolCall(call.ID, call.Name)
	if signature != "" {
		draft.Seal = &modelv1.Seal{Provider: api, Data: []byte(signature)}
	}
	return cmp.Or(d.answer.Spend(len(signature)), d.answer.Extend(draft, string(call.Args)))
}

// addText keeps a signed part apart from its neighbours.
func (d *decoder) addText(text string, thought bool, signature string) error {
	say, seal := d.answer.Text, d.answer.SealText
	if thought {
		say, seal = d.answer.Reasoning, d.answer.SealReasoning
	}
	if signature == "" {
		return say(text)
	}
	d.answer.Break()
	if err := say(text); err != nil {
		return err
	}
	return seal(api, []byte(signature))
}

func (d *decoder) finish() (*modelv1.ChatChunk, error) {
	u := d.usage
	used := &modelv1.Usage{InputTokens: u.Prompt + u.ToolPrompt, OutputTokens: u.Candidates + u.Thoughts, CacheReadTokens: u.Cached, ReasoningTokens: u.Thoughts}
	why := strings.TrimSuffix(d.reason+": "+d.detail, ": ")
	switch strings.TrimPrefix(d.reason, "IMAGE_") {
	case "STOP":
		return d.answer.Finish(provider.FinishStop, used)
	case "MAX_TOKENS":
		return d.answer.Finish(provider.FinishLength, used)
	case "SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "LANGUAGE":
		return nil, d.call.Fault(provider.Refused, "the answer was blocked (%s)", why)
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS":
		return nil, d.call.Fault(provider.Garbled, "the model wrote a faulty tool call (%s)", why)
	default:
		return nil, d.call.Fault(provider.Broken, "the answer ended early (%s)", why)
	}
}
