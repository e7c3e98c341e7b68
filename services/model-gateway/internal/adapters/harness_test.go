package adapters_test

import (
	"context"
	"net/http"
	"strings"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// target is a type of connection and a model, which is the fake's usual one if empty.
type target struct{ api, model string }

func (c target) String() string { return strings.TrimSuffix(c.api+" "+c.model, " ") }

// targets are every row of the table, and the models that take other paths through an adapter.
func targets() []target {
	all := []target{{"openai", "o3-mini"}, {"openai", "gpt-5.6"}, {"openai", "gpt-5-pro"}, {"anthropic", "claude-haiku-4-5"}, {"anthropic", "claude-sonnet-4-6"}}
	for _, api := range adapters.Types() {
		all = append(all, target{api: api})
	}
	return all
}

// start returns a fake, and the adapter that the fake's variables set up.
func (c target) start(t *testing.T, replies ...providers.Reply) (*providers.Server, provider.Provider) {
	t.Helper()
	fake := providers.Start(t, c.api, replies...)
	env := fake.Env()
	preset := adapters.FromEnvironment(func(name string) string { return env[name] })[c.api]
	if preset.Err != nil {
		t.Fatal(preset.Err)
	}
	preset.Endpoint.Transport, preset.Endpoint.Limits = &http.Transport{DisableKeepAlives: true}, limits.Default()
	if c.model == "" {
		c.model = fake.Model
	}
	model, err := adapters.For(preset.Endpoint, c.model)
	if err != nil {
		t.Fatal(err)
	}
	return fake, model
}

// everywhere runs a test on every target, streamed and whole, with a request that asks a question.
func everywhere(t *testing.T, test func(*testing.T, target, *modelv1.ChatRequest)) {
	for _, c := range targets() {
		for name, whole := range map[string]bool{"streamed": false, "whole": true} {
			t.Run(c.String()+" "+name, func(t *testing.T) {
				test(t, c, &modelv1.ChatRequest{Whole: whole, Messages: []*modelv1.Message{saying("system", "Be brief."), saying("user", "Hello")}})
			})
		}
	}
}

func saying(role, text string) *modelv1.Message {
	return &modelv1.Message{Role: role, Parts: []*modelv1.Part{{Content: &modelv1.Part_Text{Text: text}}}}
}

// heard is all that a call gave: what was streamed, and what its finish holds.
type heard struct {
	streamed, text, reasoning string
	calls                     []*modelv1.ToolCall
	finish                    *modelv1.Finish
	err                       error
}

func listen(ctx context.Context, model provider.Provider, req *modelv1.ChatRequest) (h heard) {
	for chunk, err := range model.Chat(ctx, req) {
		h.streamed, h.finish, h.err = h.streamed+chunk.GetText(), chunk.GetFinish(), err
	}
	for _, part := range h.finish.GetMessage().GetParts() {
		h.text, h.reasoning = h.text+part.GetText(), h.reasoning+part.GetReasoning()
		if part.GetToolCall() != nil {
			h.calls = append(h.calls, part.GetToolCall())
		}
	}
	return h
}

func answered(t *testing.T, model provider.Provider, req *modelv1.ChatRequest) heard {
	t.Helper()
	h := listen(t.Context(), model, req)
	if h.err != nil || h.finish == nil {
		t.Fatalf("no answer: %v", h.err)
	}
	return h
}

// continued appends an answer to a request, and a result for each of its calls.
func continued(req *modelv1.ChatRequest, h heard) {
	results := &modelv1.Message{Role: "tool"}
	for i, call := range h.calls {
		result := &modelv1.ToolResult{CallId: call.GetId(), Text: "result of " + call.GetName(), Failed: i == 1}
		results.Parts = append(results.Parts, &modelv1.Part{Content: &modelv1.Part_ToolResult{ToolResult: result}})
	}
	req.Messages = append(req.Messages, h.finish.GetMessage(), results)
}
