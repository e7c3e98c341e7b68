package gemini

import (
	"context"
	"net/url"
	"strings"

	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const mostPages = 20

// Models implements provider.Lister.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	var ids []string
	query := url.Values{"pageSize": {"1000"}}
	for range mostPages {
		var page struct {
			Models []struct {
				Name string `json:"name"`
			} `json:"models"`
			Next string `json:"nextPageToken"`
		}
		if err := m.fetch(ctx, provider.Request{Path: "models", Query: query.Encode()}, &page); err != nil {
			return nil, err
		}
		for _, model := range page.Models {
			ids = append(ids, strings.TrimPrefix(model.Name, "models/"))
		}
		if page.Next == "" {
			return ids, nil
		}
		query.Set("pageToken", page.Next)
	}
	return nil, m.endpoint.Fault(m.id, provider.Broken, "the list of models has more than %d pages", mostPages)
}
