package adapters_test

import (
	"testing"
	"time"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

func TestWhatGeminiIsSent(t *testing.T) {
	const early, recent, placeholder = "gemini-2.5-pro", "gemini-3-pro-preview", "c2tpcF90aG91Z2h0"
	const tree = `"outputSchemaJson":"{\"properties\":{\"child\":{\"$ref\":\"#\"}}}"`
	checkWire(t, "gemini", map[string]wireCase{
		"another model's calls": {recent, list(foreignCalls+"]", aTool), list(placeholder, `{"error":"down"}`), list("AAAA", `"hm"`)},
		"no placeholder early":  {early, list(foreignCalls+"]", aTool), nil, list(placeholder)},
		"a schema":              {recent, list(aQuestion, aTool, aSchema), list("responseJsonSchema"), list("$schema", "exclusive")},
		"a schema beside tools": {early, list(aQuestion, aTool, aSchema), list("must fit"), list("responseMimeType")},
		"a schema that recurs":  {recent, list(aQuestion, tree), list("must fit", "responseMimeType"), list("responseJsonSchema")},
		"least thinking, early": {early, list(aQuestion, `"reasoningEffort":"none"`), list(`"thinkingBudget":128`), nil},
		"least thinking":        {recent, list(aQuestion, `"reasoningEffort":"none"`), list(`"thinkingLevel":"LOW"`), nil},
		"options": {
			recent, list(aQuestion, `"maxTokens":9,"optionsJson":"{\"generationConfig\":{\"topK\":3}}"`),
			list(`"topK":3`, `"maxOutputTokens":9`), list("temperature"),
		},
	})
}

func TestGeminisEmptyReplies(t *testing.T) {
	_, model := target{"gemini", "gemini-2.5-flash"}.start(t, providers.Reply{Refusal: true}, providers.Reply{}, providers.Reply{Length: true, Reasoning: "hm", OutputTokens: 1})
	req := fromFields(t, &modelv1.ChatRequest{}, aQuestion)
	if _, err := finishOf(t, model, req); provider.FailureIn(err) != provider.Refused {
		t.Error("a blocked prompt:", err)
	}
	if _, err := finishOf(t, model, req); provider.FailureIn(err) != provider.Empty || !provider.Retryable(err) {
		t.Error("a stop without parts:", err)
	}
	if finish, err := finishOf(t, model, req); finish.GetReason() != "length" || finish.GetUsage().GetOutputTokens() != 1 {
		t.Error("tokens spent on thinking:", finish, err)
	}
}

func TestGeminiGivesItsWaitInTheBody(t *testing.T) {
	_, model := target{"gemini", "gemini-2.5-flash"}.start(t, providers.Reply{Status: 429, RetryAfter: "7"})
	if _, err := finishOf(t, model, fromFields(t, &modelv1.ChatRequest{}, aQuestion)); provider.RetryAfter(err) != 7*time.Second {
		t.Error(err, provider.RetryAfter(err))
	}
}
