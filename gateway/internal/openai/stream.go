package openai

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/gateway/internal/wire"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

type delta struct {
	Role             string     `json:"role,omitzero"`
	Content          string     `json:"content,omitzero"`
	ReasoningContent string     `json:"reasoning_content,omitzero"`
	ToolCalls        []toolCall `json:"tool_calls,omitzero"`
}

// chunker writes an answer as events.
type chunker struct {
	head         completion
	includeUsage bool
	// role goes with the first delta only.
	role     string
	finished bool
}

// stream sends no header before the first chunk, so that a failure until then has its own HTTP status.
func (f *Face) stream(ctx context.Context, w http.ResponseWriter, stream answerStream, head completion, includeUsage bool) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	head.Object = "chat.completion.chunk"
	c := &chunker{head: head, includeUsage: includeUsage, role: "assistant"}
	wire.Relay(ctx, w, first, nil, stream.Recv, func(batch []byte, chunk *modelv1.ChatChunk, err error) ([]byte, bool) {
		switch {
		case err == nil:
			if chunk.GetFinish() != nil {
				c.head.Sources = sourcesOf(stream)
			}
			if batch, err = c.add(batch, chunk); err == nil {
				return batch, true
			}
		case errors.Is(err, io.EOF) && c.finished:
			return appendEvent(batch, []byte("[DONE]")), false
		case errors.Is(err, io.EOF):
			err = errNoFinish
		}
		_, failed := f.describe(ctx, err)
		return appendEvent(batch, failed.body()), false
	})
	return nil
}

func (c *chunker) add(batch []byte, chunk *modelv1.ChatChunk) ([]byte, error) {
	finish := chunk.GetFinish()
	if finish == nil {
		return c.addDelta(batch, delta{Content: chunk.GetText(), ReasoningContent: chunk.GetReasoning()}, nil)
	}
	c.finished, c.head.Model = true, cmp.Or(finish.GetModel(), c.head.Model)
	calls, err := callsOf(finish.GetMessage().GetParts())
	for i := 0; i < len(calls) && err == nil; i++ {
		calls[i].Index = &i
		batch, err = c.addDelta(batch, delta{ToolCalls: calls[i : i+1]}, nil)
	}
	if err == nil {
		batch, err = c.addDelta(batch, delta{}, &finish.Reason)
	}
	if err != nil || !c.includeUsage {
		return batch, err
	}
	c.head.Choices, c.head.Sources, c.head.Usage = nil, nil, usageOf(finish.GetUsage())
	return c.addHead(batch)
}

func (c *chunker) addDelta(batch []byte, d delta, finishReason *string) ([]byte, error) {
	d.Role, c.role = c.role, ""
	c.head.Choices = append(c.head.Choices[:0], choice{Delta: &d, FinishReason: finishReason})
	return c.addHead(batch)
}

func (c *chunker) addHead(batch []byte) ([]byte, error) {
	data, err := json.Marshal(&c.head)
	if err != nil {
		return batch, err
	}
	return appendEvent(batch, data), nil
}

func appendEvent(batch, data []byte) []byte {
	return append(append(append(batch, "data: "...), data...), "\n\n"...)
}
