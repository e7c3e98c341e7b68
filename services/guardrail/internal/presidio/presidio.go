// Package presidio asks a Presidio analyzer for the entities in a text.
package presidio

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/services/guardrail/internal/detect"
	"github.com/headrace-dev/headrace/services/guardrail/internal/pieces"
)

const pieceSize = 50000

// Analyzer is one server.
type Analyzer struct {
	Connection *connection.Connection
	Transport  http.RoundTripper
	ReplyBytes int
}

type result struct {
	Type  string `json:"entity_type"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Find returns the entities in byte offsets. They may overlap.
func (a Analyzer) Find(ctx context.Context, text, language string, entities []string) ([]detect.Finding, error) {
	return pieces.Each(ctx, text, pieceSize, func(ctx context.Context, piece pieces.Piece) (found []detect.Finding, _ error) {
		results, err := a.analyze(ctx, map[string]any{"text": piece.Text, "language": language, "entities": entities})
		if err != nil {
			return nil, err
		}
		var offsets []int // Presidio counts code points.
		for at := range piece.Text + "." {
			offsets = append(offsets, piece.Offset+at)
		}
		for _, r := range results {
			if r.Start < 0 || r.End <= r.Start || r.End >= len(offsets) || !slices.Contains(entities, r.Type) {
				return nil, errors.New("the analyzer reported an entity that was not asked for, or is not in the text")
			}
			found = append(found, detect.Finding{Type: r.Type, Start: offsets[r.Start], End: offsets[r.End]})
		}
		return found, nil
	})
}

func (a Analyzer) analyze(ctx context.Context, request any) (results []result, _ error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, a.Connection.BaseURL.JoinPath("analyze").String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	a.Connection.Authorize(req.Header)
	reply, err := a.Transport.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the analyzer answered with status %d; check its address, and that it has the language", reply.StatusCode)
	}
	if body, err = io.ReadAll(egress.Capped(reply.Body, a.ReplyBytes)); err != nil {
		return nil, err
	}
	if json.Unmarshal(body, &results) != nil || results == nil {
		return nil, errors.New("the analyzer's reply is not a list of entities")
	}
	return results, nil
}
