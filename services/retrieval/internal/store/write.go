package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
)

// patience is how long an ingest may go without progress before its points count as left by a crash.
const patience = time.Hour

// Announce records that the documents' points are about to be written, so that they are found if Commit never comes.
// Calling it again extends the time.
func (s *Store) Announce(ctx context.Context, base *Base, documents []*Document) error {
	batch := make([]sqldb.Statement, len(documents))
	for i, d := range documents {
		batch[i] = sqldb.Statement{Query: `INSERT INTO retrieval_strays VALUES ($1, $2, $3, {now} + $4)
			ON CONFLICT (base, version) DO UPDATE SET due_at = excluded.due_at WHERE retrieval_strays.due_at > 0`,
			Args: []any{base.ID, string(d.Version), len(d.Chunks), patience.Microseconds()}}
	}
	_, err := s.db.Batch(ctx, batch)
	return err
}

// Abandon gives up announced documents. It leaves those alone that were committed after all.
func (s *Store) Abandon(ctx context.Context, base *Base, documents []*Document) error {
	batch := make([]sqldb.Statement, len(documents))
	for i, d := range documents {
		batch[i] = sqldb.Statement{Query: `UPDATE retrieval_strays SET due_at = 0 WHERE base = $1 AND version = $2`, Args: []any{base.ID, string(d.Version)}}
	}
	_, err := s.db.Batch(ctx, batch)
	return err
}

// Sweep has remove delete the points that no document has or can still get, and then forgets them.
func (s *Store) Sweep(ctx context.Context, base *Base, remove func(pointIDs []string) error) error {
	if _, err := s.db.Exec(ctx, `UPDATE retrieval_strays SET due_at = 0 WHERE base = $1 AND due_at BETWEEN 1 AND {now}`, base.ID); err != nil {
		return err
	}
	var ids []string
	var forget []sqldb.Statement
	err := s.db.Each(ctx, func(row sqldb.Row) error {
		var version string
		var chunks int32
		err := row.Scan(&version, &chunks)
		for i := range chunks {
			ids = append(ids, Ref{Version(version), i}.PointID())
		}
		forget = append(forget, sqldb.Statement{Query: `DELETE FROM retrieval_strays WHERE base = $1 AND version = $2`, Args: []any{base.ID, version}})
		return err
	}, `SELECT version, chunks FROM retrieval_strays WHERE base = $1 AND due_at = 0`, base.ID)
	if err != nil || len(forget) == 0 {
		return err
	}
	if err := remove(ids); err != nil {
		return err
	}
	_, err = s.db.Batch(ctx, forget)
	return err
}

// Commit replaces documents, all or none. One without a version is deleted. Where the base has a model, the others
// must have been announced.
func (s *Store) Commit(ctx context.Context, base *Base, documents []*Document) error {
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		w := writer{tx: tx, base: base.ID}
		_, err := sqldb.One(ctx, tx, func(row sqldb.Row) (any, error) { return nil, row.Scan(&w.generation, &w.hasVectors) },
			`UPDATE retrieval_bases SET generation = generation + 1, updated_at = {now} WHERE id = $1 RETURNING generation, dimensions > 0`, base.ID)
		if errors.Is(err, sqldb.ErrNoRows) {
			return noBase(base.Name)
		}
		w.err = err
		for _, d := range documents {
			if d.Version != "" && w.hasVectors {
				w.claim(ctx, d)
			}
			w.replace(ctx, d)
		}
		w.exec(ctx, `UPDATE retrieval_bases SET documents = documents + $2, chunks = chunks + $3 WHERE id = $1`, w.documents, w.chunks)
		w.exec(ctx, `DELETE FROM retrieval_documents WHERE base = $1 AND version = '' AND generation < $2`, w.generation-mirror.Horizon)
		return w.err
	})
}

// writer is one commit. After an error it does nothing.
type writer struct {
	tx                            sqldb.Querier
	base                          string
	hasVectors                    bool
	generation, documents, chunks int64
	err                           error
}

// exec passes the knowledge base as $1.
func (w *writer) exec(ctx context.Context, query string, args ...any) (changed int64) {
	if w.err == nil {
		changed, w.err = w.tx.Exec(ctx, query, append([]any{w.base}, args...)...)
	}
	return changed
}

func (w *writer) claim(ctx context.Context, d *Document) {
	if w.exec(ctx, `DELETE FROM retrieval_strays WHERE base = $1 AND version = $2 AND due_at > 0`, string(d.Version)) == 0 && w.err == nil {
		w.err = fault.New(codes.Aborted, "INGEST_OVERTAKEN",
			"the knowledge base got a model meanwhile, or the ingest stood still for %s, so %s has no vectors; ingest it again", patience, fault.Quote(d.ID))
	}
}

func (w *writer) replace(ctx context.Context, d *Document) {
	var replaced []*Document
	if w.err == nil {
		replaced, w.err = sqldb.All(ctx, w.tx, scanDocument, selectDocuments+`AND id = $2`, w.base, d.ID)
	}
	for _, old := range replaced {
		w.documents--
		w.chunks -= w.exec(ctx, `DELETE FROM retrieval_chunks WHERE base = $1 AND version = $2`, string(old.Version))
		if w.hasVectors {
			w.exec(ctx, `INSERT INTO retrieval_strays VALUES ($1, $2, $3, 0)`, string(old.Version), old.ChunkCount)
		}
	}
	if d.Version != "" {
		w.documents++
	} else if len(replaced) == 0 && w.err == nil {
		w.err = NoDocument(d.ID)
	}
	w.exec(ctx, `INSERT INTO retrieval_documents VALUES ($1, $2, $3, $4, $5, $6, $7, $8, {now}) ON CONFLICT (base, id) DO UPDATE SET
		version = $3, generation = $4, digest = $5, title = $6, metadata = $7, chunks = $8, updated_at = {now}`,
		d.ID, string(d.Version), w.generation, d.Digest, d.Title, d.Metadata, len(d.Chunks))
	for first := 0; first < len(d.Chunks); first += chunksAtOnce {
		args, rows := []any{string(d.Version), d.ID}, []string(nil)
		for i, chunk := range d.Chunks[first:min(first+chunksAtOnce, len(d.Chunks))] {
			args, rows = append(args, first+i, chunk.Metadata, chunk.Text), append(rows, fmt.Sprintf("($1, $2, $3, $%d, $%d, $%d)", 3*i+4, 3*i+5, 3*i+6))
		}
		w.chunks += w.exec(ctx, `INSERT INTO retrieval_chunks (base, version, document, ordinal, metadata, body) VALUES `+strings.Join(rows, ", "), args...)
	}
}

// chunksAtOnce is how many chunks share one trip to the database.
const chunksAtOnce = 32
