package adapters_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const oddName = "9 shop.find/é"

var (
	tools = []*modelv1.Tool{
		{Name: "weather", Description: "The weather", ParametersJson: `{"type":"object","properties":{"city":{"type":"string"}}}`},
		{Name: oddName},
	}
	calling = providers.Reply{Reasoning: "I need two tools", Calls: []providers.Call{
		{Name: "weather", Arguments: `{"city": "São Paulo"}`}, {Name: provider.NewNames(nil, nil).Tool(oddName), Arguments: "{}"},
	}}
)

func TestText(t *testing.T) {
	const text = "One \"two\" three\n\\ four é 😀 <five>"
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		fake, model := c.start(t, providers.Reply{Text: text, InputTokens: 7, OutputTokens: 5})
		req.Temperature, req.TopP, req.MaxTokens = new(0.7), new(0.9), new(int32(4000))
		h, sent := answered(t, model, req), fake.Requests()[0]
		if u := h.finish.GetUsage(); h.text != text || h.finish.GetReason() != "stop" || u.GetInputTokens() != 7 || u.GetOutputTokens() != 5 || u.GetTotalTokens() != 12 {
			t.Errorf("got %v", h.finish)
		}
		if want := map[bool]string{false: text}[req.GetWhole()]; h.streamed != want {
			t.Errorf("streamed %q, want %q", h.streamed, want)
		}
		if sent.System != "Be brief." || len(sent.Messages) != 1 || sent.Messages[0].Text != "Hello" {
			t.Errorf("sent %s", sent.Body)
		}
	})
}

func TestToolLoop(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		fake, model := c.start(t, calling, providers.Reply{Text: "Sunny"})
		req.Tools, req.ReasoningEffort, req.Temperature = tools, "medium", new(0.2)
		h := answered(t, model, req)
		if len(h.calls) != 2 || h.finish.GetReason() != "tool_calls" || h.calls[0].GetId() == h.calls[1].GetId() || h.reasoning != calling.Reasoning ||
			!strings.Contains(h.calls[0].GetArgumentsJson(), "São Paulo") || h.calls[1].GetName() != oddName || h.calls[1].GetArgumentsJson() != "{}" {
			t.Fatalf("got %v", h.finish)
		}
		continued(req, h)
		h, sent := answered(t, model, req), fake.Requests()[1]
		if h.text != "Sunny" || len(sent.Messages) != 3 || len(sent.Messages[1].Calls) != 2 || len(sent.Messages[2].Results) != 2 {
			t.Fatalf("got %q after %s", h.text, sent.Body)
		}
		if slices.Contains([]string{"anthropic", "deepseek", "kimi", "openrouter", "local"}, c.api) && sent.Messages[1].Reasoning != calling.Reasoning ||
			strings.HasPrefix(c.model, "gpt-5") && !strings.Contains(string(sent.Body), `"encrypted_content":"openai`) {
			t.Errorf("the reasoning did not go back: %s", sent.Body)
		}
	})
}

func TestAnyProviderContinuesAnother(t *testing.T) {
	for _, first := range []target{{"openai", "gpt-5.6"}, {api: "anthropic"}, {api: "kimi"}, {api: "openrouter"}, {api: "gemini"}, {api: "bedrock"}} {
		req := &modelv1.ChatRequest{Messages: []*modelv1.Message{saying("user", "Hello")}, Tools: tools, ReasoningEffort: "low"}
		_, model := first.start(t, calling)
		continued(req, answered(t, model, req))
		for _, second := range targets() {
			t.Run(first.String()+" then "+second.String(), func(t *testing.T) {
				fake, model := second.start(t)
				if answered(t, model, req); len(fake.Requests()[0].Messages[2].Results) != 2 {
					t.Errorf("sent %s", fake.Requests()[0].Body)
				}
			})
		}
	}
}

func TestToolChoice(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		call := providers.Reply{Reasoning: "hm", Calls: calling.Calls[:1]}
		_, model := c.start(t, call, call, providers.Reply{Text: "Sunny"})
		req.Tools, req.SingleToolCall = tools, true
		for _, req.ToolChoice = range []string{"required", "tool:weather"} {
			continued(req, answered(t, model, req))
		}
		req.ToolChoice, req.Messages = "none", append(req.Messages, saying("user", "Now answer"))
		answered(t, model, req)
	})
}

func TestStructuredOutputAndFiles(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		fake, model := c.start(t, providers.Reply{Text: `{"age":3}`})
		req.OutputSchemaJson = `{"type":"object","properties":{"age":{"type":"integer","minimum":0}}}`
		for _, mediaType := range []string{"image/png", "application/pdf"} {
			file := &modelv1.Attachment{Name: "a", MediaType: mediaType, Data: []byte("\x89\x00")}
			req.Messages[1].Parts = append(req.Messages[1].Parts, &modelv1.Part{Content: &modelv1.Part_Attachment{Attachment: file}})
		}
		h, sent := answered(t, model, req), fake.Requests()[0]
		if h.text != `{"age":3}` || !strings.Contains(sent.Schema+sent.System, `"age"`) || len(sent.Messages[0].Files) != 2 {
			t.Errorf("got %q after %s", h.text, sent.Body)
		}
	})
}

func TestCutOffAnswerHasNoCall(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		_, model := c.start(t, providers.Reply{Text: "So", Calls: calling.Calls[:1], Length: true})
		req.Tools = tools
		if h := answered(t, model, req); h.finish.GetReason() != "length" || h.text != "So" || h.calls != nil {
			t.Errorf("got %v", h.finish)
		}
	})
}

func TestFailuresAreTyped(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		for _, f := range []struct {
			reply           providers.Reply
			reason          string
			retry, fallBack bool
			wait            time.Duration
		}{
			{providers.Reply{Status: 429, RetryAfter: "3"}, "RATE_LIMITED", true, true, 3 * time.Second},
			{providers.Reply{Status: 500}, "MODEL_ERROR", true, true, 0},
			{providers.Reply{Status: 400}, "MODEL_ERROR", false, true, 0},
			{providers.Reply{Status: 403, Message: "bad key " + providers.Key}, "MODEL_AUTH", false, true, 0},
			{providers.Reply{Quota: true}, "QUOTA_EXHAUSTED", false, true, 0},
			{providers.Reply{TooLong: true}, "CONTEXT_TOO_LONG", false, true, 0},
			{providers.Reply{Refusal: true}, "MODEL_REFUSED", false, false, 0},
			{providers.Reply{}, "MODEL_EMPTY", true, true, 0},
			{providers.Reply{Text: "So far", ErrorUnder200: true}, "MODEL_ERROR", true, true, 0},
			{providers.Reply{Text: "So far", Cut: true}, "MODEL_INTERRUPTED", true, true, 0},
		} {
			fake, model := c.start(t, f.reply)
			err := listen(t.Context(), model, req).err
			if fault.Reason(err) != f.reason || provider.Retryable(err) != f.retry || provider.CanFallBack(err) != f.fallBack ||
				provider.RetryAfter(err) != f.wait || strings.Contains(err.Error(), providers.Key) || len(fake.Requests()) != 1 {
				t.Errorf("%+v gave %s: %v", f.reply, fault.Reason(err), err)
			}
		}
	})
}

func TestCancellingClosesTheRequest(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		fake, model := c.start(t, providers.Reply{Text: "So far", Hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			<-fake.Hanging
			cancel()
		}()
		if err := listen(ctx, model, req).err; !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		<-fake.Left
	})
}

func TestUnansweredCallIsNotSent(t *testing.T) {
	everywhere(t, func(t *testing.T, c target, req *modelv1.ChatRequest) {
		fake, model := c.start(t, calling)
		req.Tools = tools
		req.Messages = append(req.Messages, answered(t, model, req).finish.GetMessage(), saying("user", "Never mind"))
		if err := listen(t.Context(), model, req).err; fault.Reason(err) != "INVALID_REQUEST" || len(fake.Requests()) != 1 {
			t.Errorf("got %v", err)
		}
	})
}
