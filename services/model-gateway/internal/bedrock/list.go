package bedrock

import (
	"context"
	"net/url"

	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const mostPages = 20

// Models implements provider.Lister. It gives the ids that can be called: models
// served on demand, and the inference profiles through which the others are reached.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	var catalogue struct {
		Models []struct {
			ID string `json:"modelId"`
		} `json:"modelSummaries"`
	}
	if _, err := m.fetch(ctx, awsconn.Bedrock, provider.Request{Path: "foundation-models", Query: "byInferenceType=ON_DEMAND"}, &catalogue); err != nil {
		return nil, err
	}
	var ids []string
	for _, model := range catalogue.Models {
		ids = append(ids, model.ID)
	}
	query := url.Values{"maxResults": {"1000"}}
	for range mostPages {
		var page struct {
			Profiles []struct {
				ID string `json:"inferenceProfileId"`
			} `json:"inferenceProfileSummaries"`
			Next string `json:"nextToken"`
		}
		_, err := m.fetch(ctx, awsconn.Bedrock, provider.Request{Path: "inference-profiles", Query: query.Encode()}, &page)
		if err != nil && provider.FailureIn(err) != provider.BadKey { // Listing these is a permission of its own.
			return nil, err
		}
		for _, profile := range page.Profiles {
			ids = append(ids, profile.ID)
		}
		if page.Next == "" {
			return ids, nil
		}
		query.Set("nextToken", page.Next)
	}
	return nil, m.endpoint.Fault(m.id, provider.Broken, "the list of models has more than %d pages", mostPages)
}
