// Package pgvector keeps vectors in a table of a user's PostgreSQL.
package pgvector

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	batchRows = 200
	batchIDs  = 5000
	// hnsw.ef_search is kept between these; the second is pgvector's limit.
	fewestCandidates, mostCandidates = 100, 1000

	undefinedTable = "42P01"
)

// Service is what pgvector accepts. PostgreSQL would cut a longer name short.
var Service = remote.Service{
	Name:           "pgvector",
	MostDimensions: 16_000,
	Collections:    regexp.MustCompile(`^[\w-]{1,63}$`),
	CollectionRule: "up to 63 ASCII letters, digits, hyphens and underscores",
}

// Backend is a remote.Backend.
type Backend struct {
	Pools *userdb.Pools
	Conn  *connection.Connection
}

// Upsert commits each batch.
func (b Backend) Upsert(ctx context.Context, at remote.Place, points []vectors.Point) error {
	statement := `INSERT INTO ` + table(at) + ` (scope, id, tags, embedding)
		SELECT $1, id::uuid, string_to_array(tags, ' '), embedding::vector
		FROM unnest($2::text[], $3::text[], $4::text[]) AS points (id, tags, embedding)
		ON CONFLICT (scope, id) DO UPDATE SET tags = excluded.tags, embedding = excluded.embedding`
	for batch := range slices.Chunk(points, batchRows) {
		var ids, tags, embeddings []string
		for _, point := range batch {
			ids, tags, embeddings = append(ids, point.ID), append(tags, strings.Join(point.Tags, " ")), append(embeddings, text(point.Vector))
		}
		if err := b.exec(ctx, statement, at.Scope, ids, tags, embeddings); err != nil {
			return err
		}
	}
	return nil
}

// Delete removes rows by their ids.
func (b Backend) Delete(ctx context.Context, at remote.Place, ids []string) error {
	for batch := range slices.Chunk(ids, batchIDs) {
		if err := b.exec(ctx, `DELETE FROM `+table(at)+` WHERE scope = $1 AND id = ANY($2::text[]::uuid[])`, at.Scope, batch); err != nil {
			return err
		}
	}
	return nil
}

// Drop removes the scope's rows.
func (b Backend) Drop(ctx context.Context, at remote.Place) error {
	return b.exec(ctx, `DELETE FROM `+table(at)+` WHERE scope = $1`, at.Scope)
}

// Search tries the HNSW index. PostgreSQL filters after that scan, which gives up after
// hnsw.max_scan_tuples rows even when it is iterative, so a short result is sought again exactly.
func (b Backend) Search(ctx context.Context, at remote.Place, query vectors.Query) (matches []vectors.Match, err error) {
	const exact = `(embedding <=> $1::vector) + 0` // No index serves an expression.
	orders := []string{exact}
	if column, kind := indexed(at.Dimensions); column != "" {
		orders = []string{column + ` <=> $1::vector::` + kind, exact}
	}
	for _, order := range orders {
		err = b.with(ctx, func(ctx context.Context, pool *pgxpool.Pool) error {
			// A batch is one transaction, and the settings end with it.
			batch := &pgx.Batch{}
			batch.Queue(`SELECT set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('hnsw.ef_search', $1, true)`,
				strconv.Itoa(min(max(query.Limit, fewestCandidates), mostCandidates)))
			batch.Queue(`SELECT id, (1 - (embedding <=> $1::vector))::real FROM `+table(at)+`
				WHERE scope = $2 AND tags @> string_to_array($3, ' ') ORDER BY `+order+` LIMIT $4`,
				text(query.Vector), at.Scope, strings.Join(query.Tags, " "), query.Limit,
			).Query(func(rows pgx.Rows) (err error) {
				matches, err = collect(rows, query.Limit)
				return err
			})
			return pool.SendBatch(ctx, batch).Close()
		})
		if err != nil || len(matches) == query.Limit {
			break
		}
	}
	return matches, err
}

// collect reads no more than limit rows, whatever the server sends.
func collect(rows pgx.Rows, limit int) ([]vectors.Match, error) {
	var matches []vectors.Match
	for len(matches) < limit && rows.Next() {
		var id pgtype.UUID
		var score float32
		if err := rows.Scan(&id, &score); err != nil {
			return nil, err
		}
		matches = append(matches, vectors.Match{ID: id.String(), Score: score})
	}
	rows.Close()
	return matches, rows.Err()
}

func (b Backend) exec(ctx context.Context, statement string, args ...any) error {
	return b.with(ctx, func(ctx context.Context, pool *pgxpool.Pool) error {
		_, err := pool.Exec(ctx, statement, args...)
		return err
	})
}

// with runs do, which must be safe to repeat, and classes its error.
func (b Backend) with(ctx context.Context, do func(context.Context, *pgxpool.Pool) error) error {
	return remote.Retry(ctx, func(ctx context.Context) error {
		err := b.Pools.Postgres(b.Conn, func(pool *pgxpool.Pool) error { return do(ctx, pool) })
		_, unfit := errors.AsType[remote.Mismatch](err)
		refusal, answered := errors.AsType[*pgconn.PgError](err)
		switch {
		case err == nil || unfit || errors.Is(err, remote.ErrMissing):
			return err
		case !answered:
			return remote.Unreached(err)
		case refusal.Code == undefinedTable:
			return fmt.Errorf("%w: %s", remote.ErrMissing, refusal.Message)
		case slices.ContainsFunc(passingClasses, func(class string) bool { return strings.HasPrefix(refusal.Code, class) }):
			return remote.Refuse(codes.Unavailable, "%v", err)
		default:
			return err
		}
	})
}

// passingClasses are the SQLSTATE classes of lost connections, deadlocks, a lack of resources and shutdowns.
var passingClasses = []string{"08", "40", "53", "57P"}

func table(at remote.Place) string { return pgx.Identifier{at.Collection}.Sanitize() }

// text is a vector as pgvector reads it.
func text(vector []float32) string {
	out := append(make([]byte, 0, 13*len(vector)+2), '[')
	for i, x := range vector {
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendFloat(out, float64(x), 'g', -1, 32)
	}
	return string(append(out, ']'))
}
