package telemetry

import (
	"cmp"
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
)

// The operations of a model. The GenAI conventions have no name for reranking.
const (
	Chat       = "chat"
	Embeddings = "embeddings"
	Rerank     = "rerank"
	Images     = "generate_content"
)

// ModelCall is one try of a call to a model. A nil one does nothing.
type ModelCall struct {
	telemetry                  *Telemetry
	span                       *span
	operation, provider, model string
	began                      time.Time
	firstToken                 time.Duration
}

// Model begins a try of the model with this id.
func (t *Telemetry) Model(ctx context.Context, operation string, conn *connection.Connection, id string) (context.Context, *ModelCall) {
	if t == nil {
		return ctx, nil
	}
	c := &ModelCall{telemetry: t, operation: operation, provider: providerName(conn.Type), model: id, began: time.Now()}
	if ctx, c.span = t.start(ctx, operation+" "+id, trace.SpanKindClient); c.span != nil {
		c.span.set(attribute.String(operationKey, operation), attribute.String("gen_ai.provider.name", c.provider), named("gen_ai.request.model", id),
			named("server.address", conn.BaseURL.Hostname()), named("headrace.connection", conn.Name))
	}
	return ctx, c
}

// providerName is the conventions' name for a type of connection, or else the type.
func providerName(connectionType string) string {
	switch connectionType {
	case "bedrock", "aws":
		return "aws.bedrock"
	case "gemini", "google":
		return "gcp.gemini"
	case "azure", "azure_openai":
		return "azure.ai.openai"
	case "mistral":
		return "mistral_ai"
	default:
		return connectionType
	}
}

// Asked notes a chat request, as it is sent.
func (c *ModelCall) Asked(req *modelv1.ChatRequest) {
	if c == nil || c.span == nil {
		return
	}
	s := c.span
	s.set(attribute.Bool("gen_ai.request.stream", !req.GetWhole()))
	if req.MaxTokens != nil {
		s.set(attribute.Int("gen_ai.request.max_tokens", int(req.GetMaxTokens())))
	}
	if req.Temperature != nil {
		s.set(attribute.Float64("gen_ai.request.temperature", req.GetTemperature()))
	}
	if req.TopP != nil {
		s.set(attribute.Float64("gen_ai.request.top_p", req.GetTopP()))
	}
	if s.showsContent() {
		s.set(messages("gen_ai.input.messages", "", req.GetMessages()...))
	}
}

// Heard notes a piece of a streamed answer.
func (c *ModelCall) Heard() {
	if c != nil && c.firstToken == 0 {
		c.firstToken = time.Since(c.began)
	}
}

// Answered ends a chat that succeeded. The finish's usage must hold the cost.
func (c *ModelCall) Answered(finish *modelv1.Finish) {
	if c == nil {
		return
	}
	c.span.set(attribute.StringSlice("gen_ai.response.finish_reasons", []string{clip(finish.GetReason(), longestName)}))
	if c.span.showsContent() {
		c.span.set(messages("gen_ai.output.messages", finish.GetReason(), finish.GetMessage()))
	}
	c.End(finish.GetUsage(), nil)
}

// End ends a try with its usage, or with an error.
func (c *ModelCall) End(usage *modelv1.Usage, err error) {
	if c == nil {
		return
	}
	if c.telemetry.counts() {
		c.count(c.telemetry.metrics, usage, err)
	}
	if c.firstToken > 0 {
		c.span.set(attribute.Float64("gen_ai.response.time_to_first_chunk", c.firstToken.Seconds()))
	}
	if c.span != nil && err == nil {
		c.span.set(attribute.Int64("gen_ai.usage.input_tokens", int64(usage.GetInputTokens())), attribute.Float64("headrace.cost", usage.GetCost()))
		for key, count := range map[string]uint32{
			"gen_ai.usage.output_tokens":               usage.GetOutputTokens(),
			"gen_ai.usage.cache_read.input_tokens":     usage.GetCacheReadTokens(),
			"gen_ai.usage.cache_creation.input_tokens": usage.GetCacheWriteTokens(),
			"gen_ai.usage.reasoning.output_tokens":     usage.GetReasoningTokens(),
		} {
			if count > 0 {
				c.span.set(attribute.Int64(key, int64(count)))
			}
		}
	}
	c.span.end(err)
}

func (c *ModelCall) count(m *metrics, usage *modelv1.Usage, err error) {
	// Callers can send any name, so a model gets a label of its own only once it has answered.
	model := m.models.label(cmp.Or(c.model, other), err == nil)
	m.modelCalls.WithLabelValues(c.operation, c.provider, model, outcomeOf(err)).Inc()
	if err != nil {
		return
	}
	m.modelSeconds.WithLabelValues(c.operation, c.provider, model).Observe(time.Since(c.began).Seconds())
	m.tokens.WithLabelValues(c.provider, model, "input").Add(float64(usage.GetInputTokens()))
	m.tokens.WithLabelValues(c.provider, model, "output").Add(float64(usage.GetOutputTokens()))
	m.cost.WithLabelValues(c.provider, model).Add(max(usage.GetCost(), 0))
	if c.firstToken > 0 {
		m.firstTokenSeconds.WithLabelValues(c.provider, model).Observe(c.firstToken.Seconds())
	}
}
