// Package openai serves ModelService and published flows in the shape of OpenAI's API, so that its clients work unchanged.
package openai

import (
	"context"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/telemetry"
)

const modelPrefix = "/v1/models/"

// Face translates requests and replies. Like the rest of the gateway, it passes on the caller's key and decides nothing.
type Face struct {
	Models modelv1.ModelServiceClient
	Flows  *flows.Client
	// RequestBytes is the largest body.
	RequestBytes int
	Log          *slog.Logger
}

// endpoint serves one path. serve gets the body of a POST, and returns an error only while it has written nothing.
type endpoint struct {
	method string
	serve  func(ctx context.Context, w http.ResponseWriter, r *http.Request, body []byte) error
}

// Before serves the face's paths, and passes every other request to next.
func (f *Face) Before(next http.Handler) http.Handler {
	endpoints := map[string]endpoint{
		"/v1/chat/completions":   {http.MethodPost, f.chat},
		"/v1/embeddings":         {http.MethodPost, f.embed},
		"/v1/rerank":             {http.MethodPost, f.rerank},
		"/v1/images/generations": {http.MethodPost, f.draw},
		"/v1/models":             {http.MethodGet, f.listModels},
		modelPrefix:              {http.MethodGet, f.getModel},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := r.URL.Path
		if strings.HasPrefix(path, modelPrefix) {
			path = modelPrefix
		}
		if e, ok := endpoints[path]; ok {
			telemetry.Route(r.Context(), func() string { return path })
			f.serve(w, r, e)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (f *Face) serve(w http.ResponseWriter, r *http.Request, e endpoint) {
	body, err := f.admit(w, r, e)
	if err != nil {
		wire.Refuse(w, r, func() { f.fail(r.Context(), w, err) })
		return
	}
	ctx, cancel := context.WithCancel(wire.WithKey(r.Context(), r))
	defer cancel()
	if err := e.serve(ctx, w, r, body); err != nil {
		f.fail(ctx, w, err)
	}
}

func (f *Face) admit(w http.ResponseWriter, r *http.Request, e endpoint) ([]byte, error) {
	switch {
	case r.Method != e.method:
		return nil, wire.WrongMethod(w, r, e.method)
	case !utf8.ValidString(r.URL.Path):
		return nil, wire.Invalid("the path is not valid UTF-8")
	default:
		return wire.ReadKeyedBody(r, f.RequestBytes)
	}
}

func reply(w http.ResponseWriter, body any) error {
	data, err := json.Marshal(body)
	if err == nil {
		wire.WriteJSON(w, http.StatusOK, append(data, '\n'))
	}
	return err
}
