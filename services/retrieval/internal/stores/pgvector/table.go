package pgvector

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
)

// The most dimensions that an HNSW index takes, of each type.
const (
	mostIndexed     = 2000
	mostHalfIndexed = 4000
)

// indexed returns what the HNSW index is on and its type, or "" if the vectors are too long for one.
func indexed(dimensions int) (column, kind string) {
	switch {
	case dimensions <= mostIndexed:
		return "embedding", "vector"
	case dimensions <= mostHalfIndexed:
		return fmt.Sprintf("(embedding::halfvec(%d))", dimensions), "halfvec"
	default:
		return "", ""
	}
}

// Prepare checks the table, or makes it with its indexes in one transaction.
func (b Backend) Prepare(ctx context.Context, at remote.Place, create bool) error {
	return b.with(ctx, func(ctx context.Context, pool *pgxpool.Pool) error {
		return pgx.BeginTxFunc(ctx, pool, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			if create { // Two that make the same table or extension at once would collide.
				if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtext('headrace vectors'))`); err != nil {
					return err
				}
			}
			if err := check(ctx, tx, at); !create || !errors.Is(err, remote.ErrMissing) {
				return err
			}
			return makeTable(ctx, tx, at)
		})
	})
}

func check(ctx context.Context, tx pgx.Tx, at remote.Place) error {
	var exists bool
	var columns, dimensions int
	err := tx.QueryRow(ctx, `SELECT to_regclass($1) IS NOT NULL, count(*), coalesce(max(atttypmod), 0)
		FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
		WHERE attrelid = to_regclass($1)
		AND (attname, typname) IN (('scope', 'text'), ('id', 'uuid'), ('tags', '_text'), ('embedding', 'vector'))`,
		table(at)).Scan(&exists, &columns, &dimensions)
	switch {
	case err != nil:
		return err
	case !exists:
		return remote.ErrMissing
	case columns != 4:
		return remote.Mismatch("is a table without the columns scope, id, tags and embedding; name a new one, which Headrace will make")
	default:
		return at.CheckDimensions(dimensions)
	}
}

func makeTable(ctx context.Context, tx pgx.Tx, at remote.Place) error {
	if _, err := tx.Exec(ctx, `CREATE EXTENSION IF NOT EXISTS vector`); err != nil {
		return fmt.Errorf("the database needs pgvector; have its administrator run CREATE EXTENSION vector: %w", err)
	}
	var recent bool
	err := tx.QueryRow(ctx, `SELECT string_to_array(substring(extversion FROM '^\d+\.\d+'), '.')::int[] >= '{0,8}'
		FROM pg_extension WHERE extname = 'vector'`).Scan(&recent)
	if err != nil {
		return err
	}
	if !recent {
		return remote.Mismatch("needs pgvector 0.8 or later; run ALTER EXTENSION vector UPDATE")
	}
	statements := []string{
		fmt.Sprintf(`CREATE TABLE %s (scope text, id uuid, tags text[] NOT NULL, embedding vector(%d) NOT NULL, PRIMARY KEY (scope, id))`, table(at), at.Dimensions),
		fmt.Sprintf(`CREATE INDEX ON %s USING gin (tags)`, table(at)),
	}
	if column, kind := indexed(at.Dimensions); column != "" {
		statements = append(statements, fmt.Sprintf(`CREATE INDEX ON %s USING hnsw (%s %s_cosine_ops)`, table(at), column, kind))
	}
	for _, statement := range statements {
		if _, err := tx.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}
