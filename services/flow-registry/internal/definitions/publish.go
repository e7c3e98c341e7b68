package definitions

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/flow"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// Publish implements DefinitionService.
func (s *Server) Publish(ctx context.Context, req *registryv1.PublishRequest) (*registryv1.PublishResponse, error) {
	sent := s.parse(req.GetSources())
	sent.faults = append(sent.faults, sent.duplicates()...)
	reply := &registryv1.PublishResponse{}
	err := s.store.Transact(ctx, func(tx *store.Tx) (err error) {
		if err := checkEtags(ctx, tx.View, req.GetEtags()); err != nil {
			return err
		}
		reply.Definitions, err = s.publish(ctx, tx, sent, req.GetSecrets())
		if req.GetValidateOnly() {
			tx.Discard()
		}
		return err
	})
	return reply, err
}

// Rollback implements DefinitionService.
func (s *Server) Rollback(ctx context.Context, req *registryv1.RollbackRequest) (restored *registryv1.Definition, err error) {
	if err := checkKind(req.GetKind()); err != nil {
		return nil, err
	}
	err = s.store.Transact(ctx, func(tx *store.Tx) error {
		target, err := resolve.Revision(ctx, tx.View, req.GetKind(), req.GetName())
		if err != nil {
			return err
		}
		if err := checkEtag(target, req.GetEtag()); err != nil {
			return err
		}
		if _, selector := flow.SplitRef(req.GetName()); selector == "" {
			if target, err = previous(ctx, tx.View, target); errors.Is(err, store.ErrNotFound) {
				return fault.Refused("NO_EARLIER_REVISION", "%s %s has only one revision", req.GetKind(), fault.Quote(req.GetName()))
			} else if err != nil {
				return err
			}
		}
		published, err := s.publish(ctx, tx, s.parse([]*flowv1.Source{{Filename: resolve.Ref(target), Text: target.GetSource()}}), nil)
		if err == nil {
			restored = published[0]
		}
		return err
	})
	return restored, err
}

func checkEtags(ctx context.Context, view *store.View, etags map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(etags)) {
		kind, name, _ := strings.Cut(key, "/")
		if name == "" {
			return fault.Invalid(reasonInvalid, "etags: %s is not KIND/NAME", fault.Quote(key))
		}
		name, err := bareName(kind, name)
		if err != nil {
			return err
		}
		current, err := view.Revision(ctx, kind, name, "")
		switch missing := errors.Is(err, store.ErrNotFound); {
		case missing && etags[key] == "":
			continue
		case missing:
			return conflict(kind, name, "does not exist, so it has no etag")
		case err != nil:
			return err
		case etags[key] == "":
			return conflict(kind, name, "exists already")
		}
		if err := checkEtag(current, etags[key]); err != nil {
			return err
		}
	}
	return nil
}

// publish checks the files and adds what has changed in them to tx.
func (s *Server) publish(ctx context.Context, tx *store.Tx, sent files, secrets map[string]string) ([]*registryv1.Definition, error) {
	faults, err := s.check(ctx, tx.View, sent)
	if err != nil {
		return nil, err
	}
	if len(faults) > 0 {
		return nil, faults.Err()
	}
	var published []*registryv1.Definition
	for _, doc := range slices.Concat(sent.docs...) {
		secret, err := resolve.SecretOf(ctx, tx.View, doc, secrets)
		if err != nil {
			return nil, err
		}
		if missing := secret.Missing(doc); missing != nil {
			faults = append(faults, missing)
		}
		d, err := put(ctx, tx, doc, secret)
		if err != nil {
			return nil, fmt.Errorf("publish %s %q: %w", doc.Kind, doc.Name, err)
		}
		published = append(published, d)
	}
	return published, faults.Err()
}

func put(ctx context.Context, tx *store.Tx, doc *flow.Document, secret resolve.Secret) (*registryv1.Definition, error) {
	switch current, err := tx.Revision(ctx, doc.Kind, doc.Name, ""); {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return nil, err
	case secret.Changed():
		tx.SetSecret(doc.Name, secret.Origin, secret.Sent)
	case err == nil && current.GetSource() == doc.Text:
		current.Unchanged = true
		return current, tx.Endorse(ctx, current)
	}
	var uses []store.Use
	for _, use := range doc.Uses() {
		name, selector := flow.SplitRef(use.Ref)
		uses = append(uses, store.Use{Kind: use.Kind, Name: name, Selector: selector})
	}
	d := &registryv1.Definition{Kind: doc.Kind, Name: doc.Name, Source: doc.Text, Description: doc.Description(), Author: auth.From(ctx).Key}
	return d, tx.AddRevision(ctx, d, uses)
}
