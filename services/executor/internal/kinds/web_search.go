package kinds

import (
	"context"
	"io"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/websearch"
)

func (d *Deps) webSearch(s *engine.Step) (engine.Result, error) {
	query, err := s.Text("query")
	if err != nil {
		return engine.Result{}, err
	}
	limit := int(s.Node.Spec.GetWebSearch().GetMaxResults())
	results, err := doInTime(s, func(ctx context.Context, _ *engine.Call) (value.Value, error) {
		via, err := d.Connections.Open(ctx, s.Node.Links["connection"].ConnectionRef)
		if err != nil {
			return nil, err
		}
		request, err := websearch.Request(ctx, via, query, limit)
		if err != nil {
			return nil, err
		}
		response, err := d.Transport.RoundTrip(request) // Unlike a client, this follows no redirect.
		if err != nil {
			return nil, unreachable(request, err, via.Redact)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(egress.Capped(response.Body, s.Limits().ReplyBytes))
		if err != nil {
			return nil, unreachable(request, err, via.Redact)
		}
		return websearch.Results(via, response.StatusCode, body, limit)
	})
	return engine.Result{Value: results, OutputKeys: []string{"results"}}, err
}
