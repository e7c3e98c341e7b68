// Package openai speaks Chat Completions, to OpenAI and to the servers that copy it.
//
// It does without OpenAI's SDK, which reads keys from the environment, takes a stream
// that ends early for a whole one, and keeps every field of every chunk.
package openai

import (
	"bufio"
	"context"
	"errors"
	"io"
	"iter"
	"math"
	"net/http"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/sse"
)

const (
	// framing is how many times larger than its text a stream may be: each token of a few bytes comes in a chunk of a few hundred.
	framing       = 100
	longestError  = 64 << 10
	byteOrderMark = "\uFEFF"
)

// errAbandoned ends the reading of an answer that the caller no longer wants.
var errAbandoned = errors.New("abandoned")

// Model is one model on one server.
type Model struct {
	endpoint *provider.Endpoint
	id       string
}

// New returns the model that the endpoint knows by this id.
func New(endpoint *provider.Endpoint, id string) *Model {
	return &Model{endpoint: endpoint, id: id}
}

// Chat implements provider.Provider.
func (m *Model) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	return func(yield func(*modelv1.ChatChunk, error) bool) {
		last, err := m.chat(ctx, req, func(text string) bool { return yield(provider.Text(text), nil) })
		if !errors.Is(err, errAbandoned) {
			yield(last, err)
		}
	}
}

// chat passes the answer's text to emit, and returns its finish.
func (m *Model) chat(ctx context.Context, req *modelv1.ChatRequest, emit func(string) bool) (*modelv1.ChatChunk, error) {
	body, err := m.encode(req)
	if err != nil {
		return nil, err
	}
	call, err := m.endpoint.Post(ctx, m.id, "chat/completions", body)
	if err != nil {
		return nil, err
	}
	defer call.Close()
	if call.Status != http.StatusOK {
		return nil, m.refusal(call)
	}
	a := &answer{call: call, emit: emit, room: m.endpoint.Limits.ReplyBytes}
	if err := m.read(a); err != nil {
		return nil, err
	}
	return a.finish()
}

func (m *Model) refusal(call *provider.Call) error {
	if call.Status/100 == 3 {
		return call.Fault(provider.Rejected, "HTTP %d: the server redirects, and a model call follows no redirect; check %s", call.Status, m.endpoint.AddressSetting)
	}
	body, _ := io.ReadAll(io.LimitReader(call, longestError)) // The status says enough if the body is lost.
	return reported(call, body)
}

// read goes by the reply's first character, since servers that ignore `stream` also mislabel what they send.
func (m *Model) read(a *answer) error {
	limit := m.endpoint.Limits.ReplyBytes
	in := bufio.NewReader(egress.Capped(a.call, min(limit, math.MaxInt/framing)*framing))
	first, err := skipSpace(in)
	switch {
	case err != nil:
		return a.call.Interrupted(err)
	case first == '{':
		return readWhole(a, egress.Capped(in, limit))
	case first == '<':
		return a.call.Fault(provider.Rejected, "the server sent a web page, not a chat answer; check %s", m.endpoint.AddressSetting)
	default:
		return readStream(a, sse.NewReader(in, limit))
	}
}

// skipSpace returns the first character that is not space, and leaves it unread.
func skipSpace(in *bufio.Reader) (rune, error) {
	for {
		r, _, err := in.ReadRune()
		if err != nil {
			return 0, err
		}
		if !strings.ContainsRune(" \t\r\n"+byteOrderMark, r) {
			return r, in.UnreadRune()
		}
	}
}

func readWhole(a *answer, in io.Reader) error {
	body, err := io.ReadAll(in)
	if err != nil {
		return a.call.Interrupted(err)
	}
	if err := a.add(body); err != nil {
		return err
	}
	if a.reason == "" && a.spoke {
		a.reason = provider.FinishStop // JSON that parses was not cut short.
	} else if a.reason == "" {
		return reported(a.call, body)
	}
	return nil
}

func readStream(a *answer, events *sse.Reader) error {
	for {
		event, err := events.Next()
		switch {
		case errors.Is(err, sse.ErrTooLarge):
			return a.call.TooLarge()
		case err != nil && a.reason != "":
			return nil // The answer is whole; at most its usage is lost.
		case err != nil:
			return a.call.Interrupted(err)
		case string(event.Name) == "error":
			return reported(a.call, event.Data)
		case string(event.Name) == "ping":
		case string(event.Data) == "[DONE]":
			if a.reason == "" {
				return a.call.Interrupted(io.EOF)
			}
			a.call.Drain()
			return nil
		default:
			if err := a.add(event.Data); err != nil {
				return err
			}
		}
	}
}
