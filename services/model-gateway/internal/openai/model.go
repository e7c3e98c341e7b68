// Package openai speaks Chat Completions and Responses, to OpenAI and to the servers that copy it.
//
// It does without OpenAI's SDK, which reads keys from the environment, takes a stream
// that ends early for a whole one, and keeps every field of every chunk.
package openai

import (
	"context"
	"iter"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

// Model is one model on one server.
type Model struct {
	endpoint *provider.Endpoint
	id       string
	quirks   quirks
	traits   provider.Traits
}

// New returns the model that the endpoint knows by this id.
func New(endpoint *provider.Endpoint, id string) *Model {
	m := &Model{endpoint: endpoint, id: id, quirks: quirksOf[endpoint.Connection.Type], traits: provider.TraitsOf(id)}
	if m.quirks.ids == nil {
		m.quirks.ids = openAIIDs
	}
	return m
}

// decoder reads one reply, and judges it once it has ended.
type decoder interface {
	provider.Decoder
	finish() (*modelv1.ChatChunk, error)
}

// Chat implements provider.Provider.
func (m *Model) Chat(ctx context.Context, req *modelv1.ChatRequest) iter.Seq2[*modelv1.ChatChunk, error] {
	return provider.Stream(req, func(answer *provider.Answer) (*modelv1.ChatChunk, error) {
		r, err := m.newRequest(req)
		if err != nil {
			return nil, err
		}
		responses := r.needsResponses()
		path, encode := "chat/completions", r.completion
		if responses {
			path, encode = "responses", r.response
		}
		body, err := encode()
		if err != nil {
			return nil, err
		}
		call, err := m.endpoint.Post(ctx, m.id, path, body)
		if err != nil {
			return nil, err
		}
		defer call.Close()
		if err := call.Check(reported); err != nil {
			return nil, err
		}
		if answer.Begin(call, r.names); r.mustCall {
			answer.RequireCall()
		}
		var d decoder
		if responses {
			d = &responseReader{call: call, answer: answer}
		} else {
			d = &completionReader{call: call, answer: answer}
		}
		if err := call.ReadAnswer(d); err != nil {
			return nil, err
		}
		return d.finish()
	})
}

// fetch posts body, or gets the path if body is nil, and decodes the reply, which must prove complete.
func (m *Model) fetch(ctx context.Context, path string, body object, reply any, complete func() bool) error {
	request := provider.Request{Path: path}
	if body != nil {
		var err error
		if request.Body, err = provider.Encode(body, nil); err != nil {
			return err
		}
	}
	call, err := m.endpoint.Do(ctx, m.id, request)
	if err != nil {
		return err
	}
	defer call.Close()
	if err := call.Check(reported); err != nil {
		return err
	}
	raw, err := call.Decode(reply)
	if err == nil && !complete() {
		return reported(call, raw[:min(len(raw), longestReport)])
	}
	return err
}
