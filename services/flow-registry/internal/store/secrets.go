package store

import (
	"context"
	"errors"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Secret returns what the published connection of this name holds for an origin, or "".
func (v *View) Secret(ctx context.Context, name, origin string) (string, error) {
	var keyID string
	sealed, err := sqldb.One(ctx, v.q, func(row sqldb.Row) (sealed []byte, _ error) {
		err := row.Scan(&keyID, &sealed)
		return sealed, err
	}, `SELECT key_id, sealed FROM registry_secrets WHERE workspace = $1 AND name = $2 AND origin = $3`, v.workspace, name, origin)
	if errors.Is(err, ErrNotFound) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	return v.ring.Open(keyID, sealed, v.workspace, name, origin)
}

// SetSecret replaces what a connection holds for an origin.
func (tx *Tx) SetSecret(name, origin, secret string) {
	tx.changes = append(tx.changes, func(ctx context.Context, q sqldb.Querier) error {
		return tx.writeSealed(ctx, q, `INSERT INTO registry_secrets (workspace, name, origin, key_id, sealed) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT (workspace, name, origin) DO UPDATE SET key_id = excluded.key_id, sealed = excluded.sealed`, name, origin, secret)
	})
}

// writeSealed runs a statement, in a transaction, with the three parts of a secret's place, the active key's id and the sealed secret.
func (v *View) writeSealed(ctx context.Context, q sqldb.Querier, query, name, detail, secret string) error {
	key, err := activeKey(ctx, q, v.ring)
	if err == nil {
		_, err = q.Exec(ctx, query, v.workspace, name, detail, key.ID(), key.Seal(secret, v.workspace, name, detail))
	}
	return err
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
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		return s.View(ctx).writeSealed(ctx, q, `INSERT INTO registry_hidden_connections (workspace, ref, source, key_id, sealed) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING`, h.Ref, h.Source, h.Secret)
	})
}

// Hidden returns the connection that AddHidden stored under ref.
func (v *View) Hidden(ctx context.Context, ref string) (Hidden, error) {
	return sqldb.One(ctx, v.q, func(row sqldb.Row) (h Hidden, err error) {
		var keyID string
		var sealed []byte
		if err = row.Scan(&h.Ref, &h.Source, &keyID, &sealed); err == nil {
			h.Secret, err = v.ring.Open(keyID, sealed, v.workspace, h.Ref, h.Source)
		}
		return h, err
	}, `SELECT ref, source, key_id, sealed FROM registry_hidden_connections WHERE workspace = $1 AND ref = $2`, v.workspace, ref)
}
