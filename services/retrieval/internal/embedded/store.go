// Package embedded is the platform's own vector store: rows in SQL, and a quantised index in each process's memory.
package embedded

import (
	"context"
	"embed"
	"encoding/binary"
	"errors"
	"math"
	"strings"

	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

//go:embed migrations
var migrations embed.FS

// Store implements vectors.Store. Any number of processes may share its database.
type Store struct {
	db      sqldb.DB
	indexes *mirror.Cache[*index]
}

// Open brings the store's tables up to date.
func Open(ctx context.Context, db sqldb.DB) (*Store, error) {
	return &Store{db: db, indexes: mirror.New(newIndex)}, Schema().Migrate(ctx, db)
}

func keyOf(scope vectors.Scope) string { return scope.Workspace + "/" + scope.KnowledgeBase }

const generationOf = `(SELECT generation FROM retrieval_scopes WHERE scope = $1)`

// advance comes first in each write, and locks the scope until the commit.
func advance(key string, by int64) []sqldb.Statement {
	return []sqldb.Statement{{Query: `INSERT INTO retrieval_scopes VALUES ($1, $2)
		ON CONFLICT (scope) DO UPDATE SET generation = retrieval_scopes.generation + $2`, Args: []any{key, by}}}
}

// Upsert implements vectors.Store.
func (s *Store) Upsert(ctx context.Context, scope vectors.Scope, points []vectors.Point) error {
	key := keyOf(scope)
	batch := advance(key, 1)
	for _, p := range points {
		data := make([]byte, 0, 4*len(p.Vector))
		for _, x := range p.Vector {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(x))
		}
		batch = append(batch, sqldb.Statement{Query: `INSERT INTO retrieval_vectors VALUES ($1, $2, ` + generationOf + `, $3, $4)
			ON CONFLICT (scope, id) DO UPDATE SET generation = excluded.generation, tags = excluded.tags, vector = excluded.vector`,
			Args: []any{key, p.ID, strings.Join(p.Tags, " "), data}})
	}
	_, err := s.db.Batch(ctx, batch)
	return err
}

// Delete implements vectors.Store.
func (s *Store) Delete(ctx context.Context, scope vectors.Scope, ids []string) error {
	key := keyOf(scope)
	batch := advance(key, 1)
	for _, id := range ids {
		batch = append(batch, sqldb.Statement{
			Query: `UPDATE retrieval_vectors SET generation = ` + generationOf + `, tags = '', vector = NULL WHERE scope = $1 AND id = $2`,
			Args:  []any{key, id},
		})
	}
	// Pruning goes by the newest row, which a reader is sure to see, and not by the scope's count.
	_, err := s.db.Batch(ctx, append(batch, sqldb.Statement{Query: `DELETE FROM retrieval_vectors WHERE scope = $1 AND vector IS NULL
		AND generation < (SELECT max(generation) FROM retrieval_vectors WHERE scope = $1) - $2`, Args: []any{key, int64(mirror.Horizon)}}))
	return err
}

// Drop implements vectors.Store. It leaps over the horizon, so that other processes start afresh.
func (s *Store) Drop(ctx context.Context, scope vectors.Scope) error {
	key := keyOf(scope)
	defer s.indexes.Forget(key)
	_, err := s.db.Batch(ctx, append(advance(key, mirror.Horizon), sqldb.Statement{Query: `DELETE FROM retrieval_vectors WHERE scope = $1`, Args: []any{key}}))
	return err
}

// Search implements vectors.Store.
func (s *Store) Search(ctx context.Context, scope vectors.Scope, query vectors.Query) (matches []vectors.Match, _ error) {
	key := keyOf(scope)
	head, err := sqldb.One(ctx, s.db, sqldb.Column[int64], `SELECT generation FROM retrieval_scopes WHERE scope = $1`, key)
	if errors.Is(err, sqldb.ErrNoRows) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	err = s.indexes.Read(ctx, key, head, s.loader(key, scope.Dimensions), func(x *index) { matches = x.search(query) })
	return matches, err
}

func (s *Store) loader(key string, dimensions int) mirror.Load[*index] {
	return func(ctx context.Context, x *index, after int64) (newest int64, err error) {
		vector := make([]float32, dimensions)
		err = s.db.Each(ctx, func(row sqldb.Row) error {
			var id, tags string
			var generation int64
			var data []byte
			if err := row.Scan(&id, &generation, &tags, &data); err != nil {
				return err
			}
			newest = max(newest, generation)
			if x.remove(id); len(data) == 4*dimensions {
				for i := range vector {
					vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
				}
				x.add(id, vector, strings.Fields(tags))
			}
			return nil
		}, `SELECT id, generation, tags, vector FROM retrieval_vectors WHERE scope = $1 AND generation > $2`, key, after)
		return newest, err
	}
}
