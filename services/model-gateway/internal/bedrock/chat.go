package bedrock

import (
	"bufio"
	"context"
	"errors"
	"iter"
	"math"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// framing is how many times larger than its text a stream may be.
const framing = 100

// Chat implements provider.Provider.
func (m *Model) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	return provider.Stream(req, func(a *provider.Answer) (*modelv1.ChatChunk, error) {
		c := &conversation{Model: m, req: req, names: provider.NewNames(req, provider.PlainIDs(64))}
		body, err := c.encode()
		if err != nil {
			return nil, err
		}
		action := "converse-stream"
		if req.GetWhole() || c.tools && m.is("meta.", "mistral.") { // Most of these take no tools when streaming.
			action = "converse"
		}
		call, err := m.send(ctx, awsconn.BedrockRuntime, provider.Request{Path: m.path(action), Body: body})
		if err != nil {
			return nil, err
		}
		defer call.Close()
		a.Begin(call, c.names)
		d := &decoder{call: call, answer: a, api: m.api(), single: req.GetSingleToolCall(), viaTool: c.viaTool}
		if strings.Contains(call.Header.Get("Content-Type"), "amazon.eventstream") {
			err = m.readEvents(d)
		} else {
			err = call.ReadAnswer(d)
		}
		if err != nil {
			return nil, err
		}
		return d.finish()
	})
}

// api marks this model's seals. Claude's signatures mean nothing to the other makers' models.
func (m *Model) api() string {
	if m.is("anthropic.") {
		return "bedrock"
	}
	return "bedrock/" + m.id
}

// readEvents reads on after messageStop, since the usage follows it.
func (m *Model) readEvents(d *decoder) error {
	limit := m.endpoint.Limits.ReplyBytes
	events := m.client.Events(bufio.NewReader(egress.Capped(d.call, min(limit, math.MaxInt/framing)*framing)), limit)
	for {
		kind, payload, err := events.Next()
		if err != nil {
			switch report, sent := errors.AsType[*awsconn.Error](err); {
			case sent:
				return reported(d.call, report)
			case errors.Is(err, awsconn.ErrEventTooLarge):
				return d.call.TooLarge()
			case d.Complete():
				return nil // At most the usage is lost.
			default:
				return d.call.Interrupted(err)
			}
		}
		if err := d.event(kind, payload); err != nil {
			return err
		}
		if kind == "metadata" && d.Complete() {
			d.call.Drain()
			return nil
		}
	}
}
