package lookup

import (
	"context"
	"errors"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// OpenConnection implements LookupService.
func (s *Server) OpenConnection(ctx context.Context, req *registryv1.OpenConnectionRequest) (*registryv1.OpenConnectionResponse, error) {
	view := s.store.View(ctx)
	source, secret, err := connectionSource(ctx, view, req.GetName())
	if err != nil {
		return nil, err
	}
	doc, err := resolve.First(flow.KindConnection, &flowv1.Source{Filename: req.GetName(), Text: source}, s.limits)
	if err != nil {
		return nil, err
	}
	if secret == "" {
		published, err := resolve.SecretOf(ctx, view, doc, nil)
		if err != nil {
			return nil, err
		}
		if published.Missing(doc) != nil {
			return nil, fault.NotFound(connection.ReasonNotFound, "secret is left of the deleted connection", doc.Name)
		}
		secret = published.Held
	}
	return &registryv1.OpenConnectionResponse{Connection: doc.Proto.GetConnection(), Secret: secret}, nil
}

// connectionSource returns a connection's text and, for one that came with a run, the secret that came with it.
func connectionSource(ctx context.Context, view *store.View, ref string) (source, secret string, err error) {
	if _, selector := flow.SplitRef(ref); !strings.HasPrefix(selector, hiddenMark) {
		revision, err := resolve.Revision(ctx, view, flow.KindConnection, ref)
		return revision.GetSource(), "", err
	}
	hidden, err := view.Hidden(ctx, ref)
	if errors.Is(err, store.ErrNotFound) {
		err = fault.NotFound(connection.ReasonNotFound, flow.KindConnection, ref)
	}
	return hidden.Source, hidden.Secret, err
}
