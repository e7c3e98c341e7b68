package store

import (
	"context"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// SignIn is what a sign-in code grants.
type SignIn struct {
	Workspace, Name, Role string
	// Maker is the hash of the stored key that it ends with, if there is one.
	Maker           []byte
	CodeEnd, KeyEnd time.Time
}

// makerStands holds for a sign-in whose maker has been neither revoked nor given another secret.
const makerStands = `(maker IS NULL OR EXISTS (SELECT 1 FROM registry_keys WHERE registry_keys.hash = registry_sign_ins.maker))`

// KeyHash returns the stored hash of a key's secret.
func (v *View) KeyHash(ctx context.Context, name string) ([]byte, error) {
	return sqldb.One(ctx, v.q, sqldb.Column[[]byte], `SELECT hash FROM registry_keys WHERE workspace = $1 AND name = $2`, v.workspace, name)
}

// AddSignIn stores a code, and removes the sign-ins that have ended.
func (s *Store) AddSignIn(ctx context.Context, code string, in SignIn) error {
	now := time.Now().UnixMicro()
	var maker any
	if in.Maker != nil {
		maker = in.Maker
	}
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		if _, err := q.Exec(ctx, `DELETE FROM registry_sign_ins WHERE expire_time <= $1`, now); err != nil {
			return err
		}
		_, err := q.Exec(ctx, `INSERT INTO registry_sign_ins (hash, workspace, name, role, maker, create_time, code_expire_time, expire_time)
			VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, Hash(code), in.Workspace, in.Name, in.Role, maker, now, in.CodeEnd.UnixMicro(), in.KeyEnd.UnixMicro())
		return err
	})
}

// Exchange puts secret in the place of a code that is still good. Of all who
// bring one code, on whatever replica, one succeeds and the others get ErrNotFound.
func (s *Store) Exchange(ctx context.Context, code, secret string) error {
	now := time.Now()
	const good = ` WHERE hash = $1 AND code_expire_time > $2 AND ` + makerStands
	// Anyone may send codes, so a wrong one must not cost a turn of the writer.
	if _, err := sqldb.One(ctx, s.db, sqldb.Column[int], `SELECT 1 FROM registry_sign_ins`+good, Hash(code), now.UnixMicro()); err != nil {
		return err
	}
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		changed, err := q.Exec(ctx, `UPDATE registry_sign_ins SET hash = $3, code_expire_time = 0`+good, Hash(code), now.UnixMicro(), Hash(secret))
		if err == nil && changed == 0 {
			return ErrNotFound
		}
		return err
	})
}

// SignedIn returns the key that a code was exchanged for.
func (s *Store) SignedIn(ctx context.Context, secret string) (*registryv1.Key, error) {
	return sqldb.One(ctx, s.db, scanKey, `SELECT workspace, name, role, create_time, expire_time FROM registry_sign_ins
		WHERE hash = $1 AND code_expire_time = 0 AND `+makerStands, Hash(secret))
}

// SignOut removes the sign-in with this secret, if there is one.
func (s *Store) SignOut(ctx context.Context, secret string) error {
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		_, err := q.Exec(ctx, `DELETE FROM registry_sign_ins WHERE hash = $1`, Hash(secret))
		return err
	})
}
