package store

import (
	"context"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const oneRevision = ` WHERE workspace = $1 AND kind = $2 AND name = $3 AND revision = $4`

// AuthorRole returns the role that a revision was published with.
func (v *View) AuthorRole(ctx context.Context, kind, name string, revision int32) (string, error) {
	return sqldb.One(ctx, v.q, sqldb.Column[string], `SELECT author_role FROM registry_revisions`+oneRevision, v.workspace, kind, name, revision)
}

// Endorse notes that the caller has published the very text of d again. A higher role than its author's then counts.
func (tx *Tx) Endorse(ctx context.Context, d *registryv1.Definition) error {
	held, err := tx.AuthorRole(ctx, d.GetKind(), d.GetName(), d.GetRevision())
	if role := auth.From(ctx).Role; err == nil && !auth.Covers(held, role) {
		tx.change(`UPDATE registry_revisions SET author_role = $5`+oneRevision, d.GetKind(), d.GetName(), d.GetRevision(), role)
	}
	return err
}
