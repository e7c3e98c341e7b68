// Package anthropic speaks Anthropic's Messages API.
package anthropic

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	// api names this API in seals.
	api = "anthropic"
	// redacted starts the seal of a redacted_thinking block. A signature, being base64, cannot.
	redacted  = "redacted:"
	mostPages = 20
)

var (
	header = http.Header{"Anthropic-Version": {"2023-06-01"}}
	ids    = provider.PlainIDs(64)
)

// Model is one model on one server.
type Model struct {
	endpoint *provider.Endpoint
	id       string
	traits   provider.Traits
}

// New returns the model that the endpoint knows by this id.
func New(endpoint *provider.Endpoint, id string) *Model {
	return &Model{endpoint: endpoint, id: id, traits: provider.TraitsOf(id)}
}

// Chat implements provider.Provider.
func (m *Model) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	return provider.Stream(req, func(answer *provider.Answer) (*modelv1.ChatChunk, error) {
		r := &request{Model: m, req: req, names: provider.NewNames(req, ids), body: object{"model": m.id}}
		body, err := r.encode()
		if err != nil {
			return nil, err
		}
		call, err := m.send(ctx, provider.Request{Path: "messages", Body: body})
		if err != nil {
			return nil, err
		}
		defer call.Close()
		if answer.Begin(call, r.names); r.mustCall {
			answer.RequireCall()
		}
		d := &reader{call: call, answer: answer}
		if err := call.ReadAnswer(d); err != nil {
			return nil, err
		}
		return d.finish()
	})
}

// send returns a call whose status is 200. People write the address both with and without /v1.
func (m *Model) send(ctx context.Context, r provider.Request) (*provider.Call, error) {
	if r.Header = header; !strings.HasSuffix(strings.TrimRight(m.endpoint.Connection.BaseURL.Path, "/"), "/v1") {
		r.Path = "v1/" + r.Path
	}
	call, err := m.endpoint.Do(ctx, m.id, r)
	if err != nil {
		return nil, err
	}
	if err := call.Check(reported); err != nil {
		call.Close()
		return nil, err
	}
	return call, nil
}

// Models implements provider.Lister.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	var models []string
	query := url.Values{"limit": {"1000"}}
	for range mostPages {
		call, err := m.send(ctx, provider.Request{Path: "models", Query: query.Encode()})
		if err != nil {
			return nil, err
		}
		var page struct {
			Data []struct {
				ID string `json:"id"`
			} `json:"data"`
			More bool   `json:"has_more"`
			Last string `json:"last_id"`
		}
		raw, err := call.Decode(&page)
		if err == nil && page.Data == nil {
			err = reported(call, raw)
		}
		if call.Close(); err != nil {
			return nil, err
		}
		for _, model := range page.Data {
			models = append(models, model.ID)
		}
		if query.Set("after_id", page.Last); !page.More {
			break
		}
	}
	return models, nil
}
