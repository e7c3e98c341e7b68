package store

import (
	"context"
	"errors"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Secret returns what the published connection of this name holds for an origin, or "".
func (v *View) Secret(ctx context.Context, name, origin string) (string, error) {
	sealed, err := sqldb.One(ctx, v.q, sqldb.Column[[]byte],
		`SELECT sealed FROM registry_secrets WHERE workspace = $1 AND name = $2 AND origin = $3`, v.workspace, name, origin)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return v.vault.Open(sealed, v.workspace, name, origin)
}

// SetSecret replaces what a connection holds for an origin.
func (tx *Tx) SetSecret(name, origin, secret string) {
	tx.change(`INSERT INTO registry_secrets (workspace, name, origin, sealed) VALUES ($1, $2, $3, $4)
		ON CONFLICT (workspace, name, origin) DO UPDATE SET sealed = excluded.sealed`, name, origin, tx.vault.Seal(secret, tx.workspace, name, origin))
}

// DeleteSecrets removes what a connection holds for every origin.
func (tx *Tx) DeleteSecrets(name string) {
	tx.change(`DELETE FROM registry_secrets WHERE workspace = $1 AND name = $2`, name)
}

// Hidden is a connection that came with a run. Only its Ref finds it.
type Hidden struct {
	Ref, Source string
	// Secret is empty if none was sent.
	Secret string
}

// AddHidden stores a connection unless its reference, which must derive from the rest, is known.
// No published name can lead to it, so the workspace's generation stays as it is.
func (s *Store) AddHidden(ctx context.Context, h Hidden) error {
	v := s.View(ctx)
	_, err := s.db.Exec(ctx, `INSERT INTO registry_hidden_connections (workspace, ref, source, sealed) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`,
		v.workspace, h.Ref, h.Source, v.vault.Seal(h.Secret, v.workspace, h.Ref, h.Source))
	return err
}

// Hidden returns the connection that AddHidden stored under ref.
func (v *View) Hidden(ctx context.Context, ref string) (Hidden, error) {
	return sqldb.One(ctx, v.q, func(row sqldb.Row) (h Hidden, err error) {
		var sealed []byte
		if err = row.Scan(&h.Ref, &h.Source, &sealed); err == nil {
			h.Secret, err = v.vault.Open(sealed, v.workspace, h.Ref, h.Source)
		}
		return h, err
	}, `SELECT ref, source, sealed FROM registry_hidden_connections WHERE workspace = $1 AND ref = $2`, v.workspace, ref)
}
