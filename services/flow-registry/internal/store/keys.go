package store

import (
	"context"
	"crypto/sha256"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const selectKeys = `SELECT workspace, name, role, create_time FROM registry_keys `

func scanKey(row sqldb.Row) (*registryv1.Key, error) {
	key := &registryv1.Key{}
	var created int64
	err := row.Scan(&key.Workspace, &key.Name, &key.Role, &created)
	key.CreateTime = timestamp(created)
	return key, err
}

// hash needs no salt or stretching for secrets that are long and random.
func hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// KeyWithSecret returns the key that has this secret. It is the one read that looks beyond the view's workspace.
func (v *View) KeyWithSecret(ctx context.Context, secret string) (*registryv1.Key, error) {
	return sqldb.One(ctx, v.q, scanKey, selectKeys+`WHERE hash = $1`, hash(secret))
}

// Key returns a key by its name.
func (v *View) Key(ctx context.Context, name string) (*registryv1.Key, error) {
	if !storable(name) {
		return nil, ErrNotFound
	}
	return sqldb.One(ctx, v.q, scanKey, selectKeys+`WHERE workspace = $1 AND name = $2`, v.workspace, name)
}

// Keys lists keys by name.
func (v *View) Keys(ctx context.Context, after string, limit int) ([]*registryv1.Key, error) {
	return sqldb.All(ctx, v.q, scanKey, selectKeys+`WHERE workspace = $1 AND name > $2 ORDER BY name LIMIT $3`, v.workspace, after, limit)
}

// Admins counts the keys that have the role admin.
func (v *View) Admins(ctx context.Context) (int, error) {
	return sqldb.One(ctx, v.q, sqldb.Column[int], `SELECT count(*) FROM registry_keys WHERE workspace = $1 AND role = $2`, v.workspace, auth.Admin)
}

// PutKey stores a key in place of any of the same name, and returns it with its secret.
func (tx *Tx) PutKey(name, role, secret string) *registryv1.Key {
	now := time.Now().UnixMicro()
	tx.change(`INSERT INTO registry_keys (workspace, name, role, hash, create_time) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, name) DO UPDATE SET role = excluded.role, hash = excluded.hash, create_time = excluded.create_time`,
		name, role, hash(secret), now)
	return &registryv1.Key{Workspace: tx.workspace, Name: name, Role: role, CreateTime: timestamp(now), Secret: secret}
}

// DeleteKey removes a key.
func (tx *Tx) DeleteKey(name string) {
	tx.change(`DELETE FROM registry_keys WHERE workspace = $1 AND name = $2`, name)
}

// AddWorkspace makes a workspace together with its first admin key, or returns ErrExists.
func (s *Store) AddWorkspace(ctx context.Context, workspace, keyName, secret string) (*registryv1.Key, error) {
	tx := &Tx{View: &View{workspace: workspace}}
	key := tx.PutKey(keyName, auth.Admin, secret)
	return key, s.db.Tx(ctx, func(q sqldb.Querier) error {
		if err := s.addWorkspace(ctx, q, workspace); err != nil {
			return err
		}
		return tx.commit(ctx, q)
	})
}
