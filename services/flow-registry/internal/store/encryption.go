package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/flow-registry/internal/vault"
)

// The database names the active key, with which every replica seals, whatever its own primary key is.
// Each write of a secret holds a shared lock on that name, so once another key is active, no secret
// can still arrive under the old one.

const tagKeyPlace = "tag key"

// sealedTable is a table with the columns key_id and sealed.
type sealedTable struct {
	name string
	// place is the columns that a secret is bound to. The first two are the workspace and a name.
	place [3]string
}

var sealedTables = []sealedTable{
	{"registry_secrets", [3]string{"workspace", "name", "origin"}},
	{"registry_hidden_connections", [3]string{"workspace", "ref", "source"}},
}

// openEncryption makes the primary key of a new database active, and checks that the ring has every key in use.
func (s *Store) openEncryption(ctx context.Context) error {
	active, tagKey, err := s.readEncryption(ctx, s.db, "")
	if errors.Is(err, ErrNotFound) {
		first := s.ring.Primary()
		if _, err = s.db.Exec(ctx, `INSERT INTO registry_encryption (one, key_id, tag_key) VALUES (1, $1, $2) ON CONFLICT DO NOTHING`,
			first.ID(), first.Seal(rand.Text()+rand.Text(), tagKeyPlace)); err == nil {
			active, tagKey, err = s.readEncryption(ctx, s.db, "")
		}
	}
	if err != nil {
		return err
	}
	s.tagKey = []byte(tagKey)
	for _, table := range sealedTables {
		// Unlike <>, two ranges use the index.
		others, err := sqldb.All(ctx, s.db, sqldb.Column[string], `SELECT DISTINCT key_id FROM `+table.name+` WHERE key_id < $1 OR key_id > $1`, active)
		for _, id := range others {
			if err == nil {
				_, err = s.ring.Key(id)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) readEncryption(ctx context.Context, q sqldb.Querier, lock string) (active, tagKey string, err error) {
	sealed, err := sqldb.One(ctx, q, func(row sqldb.Row) (sealed []byte, _ error) {
		err := row.Scan(&active, &sealed)
		return sealed, err
	}, `SELECT key_id, tag_key FROM registry_encryption `+lock)
	if err == nil {
		tagKey, err = s.ring.Open(active, sealed, tagKeyPlace)
	}
	return active, tagKey, err
}

// activeKey returns the key to seal with, which stays active until q's transaction ends.
func activeKey(ctx context.Context, q sqldb.Querier, ring *vault.Ring) (*vault.Vault, error) {
	id, err := sqldb.One(ctx, q, sqldb.Column[string], `SELECT key_id FROM registry_encryption {for share}`)
	if err != nil {
		return nil, err
	}
	return ring.Key(id)
}

// Tag returns a keyed hash of the parts, which is the same on every replica and after any rotation.
func (s *Store) Tag(parts ...string) string { return vault.Tag(s.tagKey, parts...) }

// KeyUse is what depends on each encryption key, by its id.
type KeyUse struct {
	Active            string
	Secrets, Replicas map[string]int32
}

// KeyUse reads the active key first: secrets move only towards it, so none is missed under another.
func (s *Store) KeyUse(ctx context.Context) (use KeyUse, err error) {
	use.Secrets = map[string]int32{}
	if use.Active, err = sqldb.One(ctx, s.db, sqldb.Column[string], `SELECT key_id FROM registry_encryption`); err != nil {
		return use, err
	}
	for _, table := range sealedTables {
		if err := countByKey(ctx, s.db, use.Secrets, `SELECT key_id, count(*) FROM `+table.name+` GROUP BY key_id`); err != nil {
			return use, err
		}
	}
	use.Replicas, err = liveReplicas(ctx, s.db)
	return use, err
}

func countByKey(ctx context.Context, q sqldb.Querier, into map[string]int32, query string, args ...any) error {
	return q.Each(ctx, func(row sqldb.Row) error {
		var id string
		var n int32
		err := row.Scan(&id, &n)
		into[id] += n
		return err
	}, query, args...)
}

// Activate makes key the active one, unless agreed objects to the running replicas, which it gets by their primary keys.
func (s *Store) Activate(ctx context.Context, key *vault.Vault, agreed func(replicas map[string]int32) error) error {
	return s.db.Tx(ctx, func(q sqldb.Querier) error {
		_, tagKey, err := s.readEncryption(ctx, q, `{for update}`)
		if err != nil {
			return err
		}
		replicas, err := liveReplicas(ctx, q)
		if err == nil {
			err = agreed(replicas)
		}
		if err == nil {
			_, err = q.Exec(ctx, `UPDATE registry_encryption SET key_id = $1, tag_key = $2`, key.ID(), key.Seal(tagKey, tagKeyPlace))
		}
		return err
	})
}

// resealBatch keeps each transaction short.
const resealBatch = 100

// Reseal encrypts with the active key every secret that has another, and returns how many it did.
func (s *Store) Reseal(ctx context.Context) (total int32, err error) {
	for _, table := range sealedTables {
		for done := int32(1); done > 0; total += done {
			if err := s.db.Tx(ctx, func(q sqldb.Querier) (err error) {
				done, err = s.resealSome(ctx, q, table)
				return err
			}); err != nil {
				return total, err
			}
		}
	}
	return total, nil
}

// resealSome skips the rows that others have locked: they are replacing, removing or resealing them.
func (s *Store) resealSome(ctx context.Context, q sqldb.Querier, table sealedTable) (done int32, _ error) {
	key, err := activeKey(ctx, q, s.ring)
	if err != nil {
		return 0, err
	}
	type secret struct {
		place  [3]string
		keyID  string
		sealed []byte
	}
	columns := fmt.Sprintf("%s, %s, %s", table.place[0], table.place[1], table.place[2])
	stale, err := sqldb.All(ctx, q, func(row sqldb.Row) (found secret, _ error) {
		err := row.Scan(&found.place[0], &found.place[1], &found.place[2], &found.keyID, &found.sealed)
		return found, err
	}, `SELECT `+columns+`, key_id, sealed FROM `+table.name+` WHERE key_id < $1 OR key_id > $1 LIMIT $2 {skip locked}`, key.ID(), resealBatch)
	if err != nil {
		return 0, err
	}
	for _, each := range stale {
		plain, err := s.ring.Open(each.keyID, each.sealed, each.place[:]...)
		if err != nil {
			return 0, &UnreadableError{Workspace: each.place[0], Connection: each.place[1]}
		}
		if _, err := q.Exec(ctx, `UPDATE `+table.name+` SET key_id = $4, sealed = $5 WHERE (`+columns+`) = ($1, $2, $3)`,
			each.place[0], each.place[1], each.place[2], key.ID(), key.Seal(plain, each.place[:]...)); err != nil {
			return 0, err
		}
		done++
	}
	return done, nil
}

// UnreadableError says that no key of the ring opens a connection's secret.
type UnreadableError struct{ Workspace, Connection string }

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("no encryption key opens the secret of the connection %q in the workspace %q", e.Connection, e.Workspace)
}
