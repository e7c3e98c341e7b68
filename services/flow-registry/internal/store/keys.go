package store

import (
	"context"
	"crypto/sha256"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const selectKeys = `SELECT workspace, name, role, create_time, expire_time FROM registry_keys `

func scanKey(row sqldb.Row) (*registryv1.Key, error) {
	key := &registryv1.Key{}
	var created, expires int64
	err := row.Scan(&key.Workspace, &key.Name, &key.Role, &created, &expires)
	key.CreateTime = timestamp(created)
	if expires != 0 {
		key.ExpireTime = timestamp(expires)
	}
	return key, err
}

// Hash is the form in which a secret is stored. It needs no salt or stretching for secrets that are long and random.
func Hash(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

// KeyWithSecret returns the key that has this secret. It is the one read that looks beyond the view's workspace.
func (v *View) KeyWithSecret(ctx context.Context, secret string) (*registryv1.Key, error) {
	return sqldb.One(ctx, v.q, scanKey, selectKeys+`WHERE hash = $1`, Hash(secret))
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

// LastingAdmins counts the keys that have the role admin and do not expire.
func (v *View) LastingAdmins(ctx context.Context) (int, error) {
	return sqldb.One(ctx, v.q, sqldb.Column[int], `SELECT count(*) FROM registry_keys WHERE workspace = $1 AND role = $2 AND expire_time = 0`, v.workspace, auth.Admin)
}

// PutKey stores a key in place of any of the same name, and returns it with its secret. Without expiry, it lasts.
func (tx *Tx) PutKey(name, role, secret string, expiry *timestamppb.Timestamp) *registryv1.Key {
	now := time.Now().UnixMicro()
	key := &registryv1.Key{Workspace: tx.workspace, Name: name, Role: role, CreateTime: timestamp(now), Secret: secret}
	expires := expiry.AsTime().UnixMicro()
	if expiry != nil {
		key.ExpireTime = timestamp(expires)
	}
	tx.change(`INSERT INTO registry_keys (workspace, name, role, hash, create_time, expire_time) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (workspace, name) DO UPDATE SET role = excluded.role, hash = excluded.hash, create_time = excluded.create_time, expire_time = excluded.expire_time`,
		name, role, Hash(secret), now, expires)
	return key
}

// DeleteKey removes a key.
func (tx *Tx) DeleteKey(name string) {
	tx.change(`DELETE FROM registry_keys WHERE workspace = $1 AND name = $2`, name)
}

// Expired reports whether a key's time is up.
func Expired(key *registryv1.Key) bool {
	return key.GetExpireTime() != nil && !time.Now().Before(key.GetExpireTime().AsTime())
}
