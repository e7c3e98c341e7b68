package openai

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
)

var errNoFinish = errors.New("the answer ended without a finish")

// answerStream gives chunks, of which the last is a finish, and then io.EOF. Whatever answers a chat is one of these.
type answerStream interface {
	Recv() (*modelv1.ChatChunk, error)
}

// completion is a whole answer, or one chunk of it.
type completion struct {
	ID      string         `json:"id"`
	Object  string         `json:"object"`
	Created int64          `json:"created"`
	Model   string         `json:"model"`
	Choices []choice       `json:"choices"`
	Usage   *usage         `json:"usage,omitzero"`
	RunID   string         `json:"run_id,omitzero"`
	Sources jsontext.Value `json:"sources,omitzero"`
}

type choice struct {
	Index        int     `json:"index"`
	Message      *answer `json:"message,omitzero"`
	Delta        *delta  `json:"delta,omitzero"`
	FinishReason *string `json:"finish_reason"`
}

type answer struct {
	Role             string     `json:"role"`
	Content          *string    `json:"content"`
	ReasoningContent string     `json:"reasoning_content,omitzero"`
	ToolCalls        []toolCall `json:"tool_calls,omitzero"`
}

type usage struct {
	PromptTokens     uint32 `json:"prompt_tokens"`
	CompletionTokens uint32 `json:"completion_tokens"`
	TotalTokens      uint32 `json:"total_tokens"`
	Prompt           struct {
		Cached uint32 `json:"cached_tokens"`
	} `json:"prompt_tokens_details"`
	Completion struct {
		Reasoning uint32 `json:"reasoning_tokens"`
	} `json:"completion_tokens_details"`
	Cost float64 `json:"cost,omitzero"`
}

func usageOf(u *modelv1.Usage) *usage {
	counted := &usage{PromptTokens: u.GetInputTokens(), CompletionTokens: u.GetOutputTokens(), TotalTokens: u.GetTotalTokens(), Cost: u.GetCost()}
	counted.Prompt.Cached, counted.Completion.Reasoning = u.GetCacheReadTokens(), u.GetReasoningTokens()
	return counted
}

func (f *Face) chat(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error {
	var asked chatRequest
	if err := decode(body, &asked); err != nil {
		return err
	}
	if ref, ok := strings.CutPrefix(asked.Model, flowPrefix); ok {
		return f.chatWithFlow(ctx, w, r, &asked, ref)
	}
	req, err := asked.neutral()
	if err != nil {
		return err
	}
	stream, err := f.Models.Chat(ctx, req)
	if err != nil {
		return err
	}
	head := completion{ID: "chatcmpl-" + rand.Text(), Created: time.Now().Unix(), Model: asked.Model}
	if asked.Stream {
		return f.stream(ctx, w, stream, head, asked.StreamOptions.IncludeUsage)
	}
	return whole(w, stream, head)
}

// whole reads to the stream's end, since leaving at the finish would cancel the call while it tidies up.
func whole(w http.ResponseWriter, stream answerStream, c completion) error {
	var finish *modelv1.Finish
	chunk, err := stream.Recv()
	for ; err == nil; chunk, err = stream.Recv() {
		finish = chunk.GetFinish()
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	if finish == nil {
		return errNoFinish
	}
	parts := finish.GetMessage().GetParts()
	message := &answer{Role: "assistant", ReasoningContent: join(parts, (*modelv1.Part).GetReasoning)}
	if message.ToolCalls, err = callsOf(parts); err != nil {
		return err
	}
	if text := textOf(parts); text != "" || message.ToolCalls == nil {
		message.Content = &text
	}
	c.Object, c.Model, c.Usage = "chat.completion", finish.GetModel(), usageOf(finish.GetUsage())
	c.Sources = sourcesOf(stream)
	c.Choices = []choice{{Message: message, FinishReason: &finish.Reason}}
	return reply(w, &c)
}

func callsOf(parts []*modelv1.Part) (calls []toolCall, err error) {
	for _, part := range parts {
		if call := part.GetToolCall(); call != nil {
			calls = append(calls, toolCall{ID: call.GetId(), Type: "function", Function: function{call.GetName(), call.GetArgumentsJson()}})
		}
	}
	if calls == nil {
		return nil, nil
	}
	outline, err := pack(parts)
	calls[0].ID += outline
	return calls, err
}
