package definitions

import (
	"cmp"
	"context"
	"slices"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/resolve"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/store"
)

// SetAlias implements DefinitionService.
func (s *Server) SetAlias(ctx context.Context, req *registryv1.SetAliasRequest) (d *registryv1.Definition, err error) {
	if err := checkKind(req.GetKind()); err != nil {
		return nil, err
	}
	err = s.store.Transact(ctx, func(tx *store.Tx) (err error) {
		if d, err = resolve.Revision(ctx, tx.View, req.GetKind(), req.GetName()); err != nil {
			return err
		}
		switch err := checkEtag(d, req.GetEtag()); {
		case err != nil:
			return err
		case req.GetRemove():
			return removeAlias(ctx, tx, d, req.GetAlias())
		case slices.Contains(d.GetAliases(), req.GetAlias()):
			return nil
		default:
			return s.pointAlias(ctx, tx, d, req.GetAlias())
		}
	})
	return d, err
}

// pointAlias checks the revision again: what it uses may be gone, or may lead back to it through this alias.
func (s *Server) pointAlias(ctx context.Context, tx *store.Tx, d *registryv1.Definition, alias string) error {
	linker := resolve.NewLinker(tx.View, s.limits)
	doc, err := linker.Document(d)
	if err != nil {
		return err
	}
	linker.Assume(d.GetName()+"@"+alias, doc)
	_, faults, err := linker.Link(ctx, doc)
	if err := cmp.Or(err, faults.Err()); err != nil {
		return err
	}
	tx.SetAlias(d, alias)
	return nil
}

func removeAlias(ctx context.Context, tx *store.Tx, d *registryv1.Definition, alias string) error {
	if _, err := resolve.Revision(ctx, tx.View, d.GetKind(), d.GetName()+"@"+alias); err != nil {
		return err
	}
	if err := checkUnused(ctx, tx.View, d, alias); err != nil {
		return err
	}
	tx.RemoveAlias(d, alias)
	return nil
}
