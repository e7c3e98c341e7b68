package openai

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type listed struct {
	ID string `json:"id"`
}

// listing is a list of models under data or, from Together, bare.
type listing struct {
	found  bool
	models []listed
}

// UnmarshalJSONFrom takes both.
func (l *listing) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if l.found = dec.PeekKind() == '['; l.found {
		return json.UnmarshalDecode(dec, &l.models)
	}
	var wrapped struct {
		Object string   `json:"object"`
		Data   []listed `json:"data"`
	}
	err := json.UnmarshalDecode(dec, &wrapped)
	l.models, l.found = wrapped.Data, wrapped.Data != nil || wrapped.Object == "list"
	return err
}

// Models implements provider.Lister.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	var reply listing
	if err := m.fetch(ctx, "models", nil, &reply, func() bool { return reply.found }); err != nil {
		return nil, err
	}
	ids := make([]string, len(reply.models))
	for i, model := range reply.models {
		ids[i] = model.ID
	}
	return ids, nil
}
