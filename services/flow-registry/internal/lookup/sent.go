package lookup

import (
	"cmp"
	"context"
	"slices"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// hiddenMark starts the selector of a connection that came with a run. No number or alias starts with it.
const hiddenMark = "~"

// gatherSent links the first flow of a file. The file's connections that it reaches are stored as hidden
// revisions, since a bundle holds no secret and any replica may have to carry on the run.
func (s *Server) gatherSent(ctx context.Context, src *flowv1.Source, secrets map[string]string) (*flowv1.Bundle, error) {
	docs, parseFaults := flow.Parse(src, s.limits)
	root, parseFaults := resolve.Pick(flow.KindFlow, src, docs, parseFaults)
	if root == nil {
		return nil, parseFaults.Err()
	}
	connections := map[string]*flow.Document{}
	for _, doc := range docs {
		if doc.Kind == flow.KindConnection {
			doc.ConnectionRef = doc.Name + "@" + hiddenMark + s.store.Tag(auth.From(ctx).Workspace, doc.Text, resolve.SentSecret(doc, secrets))
			connections[doc.ConnectionRef] = doc
		}
	}

	var bundle *flowv1.Bundle
	var hidden []store.Hidden
	err := s.store.Transact(ctx, func(tx *store.Tx) error {
		linked, faults, err := resolve.NewLinker(tx.View, s.limits).Link(ctx, root)
		if err := cmp.Or(err, slices.Concat(parseFaults, faults).Err()); err != nil {
			return err
		}
		bundle = linked
		hidden, err = reached(ctx, tx.View, bundle, connections, secrets)
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, h := range hidden {
		if err := s.store.AddHidden(ctx, h); err != nil {
			return nil, err
		}
	}
	return bundle, nil
}

// reached returns those of a file's connections that are in the bundle, or a fault for each that lacks its secret.
func reached(ctx context.Context, view *store.View, bundle *flowv1.Bundle, connections map[string]*flow.Document, secrets map[string]string) ([]store.Hidden, error) {
	var hidden []store.Hidden
	var faults flow.Faults
	for _, pinned := range bundle.GetDocuments() {
		doc, ok := connections[pinned.GetConnectionRef()]
		if !ok {
			continue
		}
		secret, err := resolve.SecretOf(ctx, view, doc, secrets)
		if err != nil {
			return nil, err
		}
		if missing := secret.Missing(doc); missing != nil {
			faults = append(faults, missing)
		}
		hidden = append(hidden, store.Hidden{Ref: doc.ConnectionRef, Source: doc.Text, Secret: secret.Sent})
	}
	return hidden, faults.Err()
}
