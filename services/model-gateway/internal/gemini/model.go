// Package gemini speaks Google's Gemini API.
package gemini

import (
	"context"
	"iter"
	"net/url"
	"path"
	"strings"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// api marks this API's seals, which are thought signatures.
const api = "gemini"

type object = map[string]any

// Model is one model on one server.
type Model struct {
	endpoint *provider.Endpoint
	id       string
}

// New returns the model that the endpoint knows by this id, with or without `models/`.
func New(endpoint *provider.Endpoint, id string) *Model {
	return &Model{endpoint: endpoint, id: strings.TrimPrefix(id, "models/")}
}

// Chat implements provider.Provider.
func (m *Model) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	return provider.Stream(req, func(a *provider.Answer) (*modelv1.ChatChunk, error) {
		names := provider.NewNames(req, provider.PlainIDs(64))
		body, err := m.encode(req, names)
		if err != nil {
			return nil, err
		}
		r := provider.Request{Path: m.method("streamGenerateContent"), Query: "alt=sse", Body: body}
		if req.GetWhole() {
			r.Path, r.Query = m.method("generateContent"), ""
		}
		call, err := m.send(ctx, r)
		if err != nil {
			return nil, err
		}
		defer call.Close()
		a.Begin(call, names)
		d := &decoder{call: call, answer: a, single: req.GetSingleToolCall()}
		if err := call.ReadAnswer(d); err != nil {
			return nil, err
		}
		return d.finish()
	})
}

func (m *Model) method(name string) string { return "models/" + url.PathEscape(m.id) + ":" + name }

// send returns a call whose status is 200. The address may end in the API's version or leave it out.
func (m *Model) send(ctx context.Context, r provider.Request) (*provider.Call, error) {
	switch path.Base(m.endpoint.Connection.BaseURL.Path) {
	case "v1", "v1beta", "v1alpha":
	default:
		r.Path = "v1beta/" + r.Path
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

// fetch decodes a whole reply into v.
func (m *Model) fetch(ctx context.Context, r provider.Request, v any) error {
	call, err := m.send(ctx, r)
	if err != nil {
		return err
	}
	defer call.Close()
	_, err = call.Decode(v)
	return err
}

func (m *Model) is(prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(m.id, prefix) {
			return true
		}
	}
	return false
}

// early reports whether the model came before Gemini 3. Aliases and unknown names are taken for recent ones.
func (m *Model) early() bool { return m.is("gemini-1.", "gemini-2.", "gemma-") }
