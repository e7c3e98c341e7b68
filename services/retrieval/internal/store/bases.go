// Package store keeps knowledge bases, their documents and their chunks in SQL.
package store

import (
	"context"
	"crypto/rand"
	"embed"
	"errors"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// ReasonNoBase is the reason with which a missing knowledge base is reported.
const ReasonNoBase = "KNOWLEDGE_BASE_NOT_FOUND"

//go:embed migrations
var migrations embed.FS

// Store is the service's tables. Knowledge bases are found in the workspace of the context.
type Store struct{ db sqldb.DB }

// Open brings the tables up to date.
func Open(ctx context.Context, db sqldb.DB) (*Store, error) {
	return &Store{db}, Schema().Migrate(ctx, db)
}

// Embedding says how a knowledge base's vectors were made, and where they are. It is zero until there is one, and
// then never changes.
type Embedding struct {
	// Model is as it was named, and AnsweredBy is what that stood for.
	Model, AnsweredBy string
	Dimensions        int
	// Connection is empty for the embedded store.
	Connection, Collection string
}

// Base is a knowledge base. Its times are microseconds since 1970.
type Base struct {
	Embedding

	Name, ID                         string
	Generation, CreatedAt, UpdatedAt int64
	Documents, Chunks                int32
}

const selectBases = `SELECT name, id, model, answered_by, dimensions, store_connection, store_collection, generation,
	documents, chunks, created_at, updated_at FROM retrieval_bases WHERE workspace = $1 `

func scanBase(row sqldb.Row) (*Base, error) {
	var b Base
	return &b, row.Scan(&b.Name, &b.ID, &b.Model, &b.AnsweredBy, &b.Dimensions, &b.Connection, &b.Collection, &b.Generation,
		&b.Documents, &b.Chunks, &b.CreatedAt, &b.UpdatedAt)
}

func noBase(name string) error { return fault.NotFound(ReasonNoBase, "knowledge base", name) }

// Base returns a knowledge base, or a fault with ReasonNoBase.
func (s *Store) Base(ctx context.Context, name string) (*Base, error) {
	base, err := sqldb.One(ctx, s.db, scanBase, selectBases+`AND name = $2`, auth.From(ctx).Workspace, name)
	if errors.Is(err, sqldb.ErrNoRows) {
		return nil, noBase(name)
	}
	return base, err
}

// Bases lists knowledge bases by name.
func (s *Store) Bases(ctx context.Context, after string, limit int) ([]*Base, error) {
	return sqldb.All(ctx, s.db, scanBase, selectBases+`AND name > $2 ORDER BY name LIMIT $3`, auth.From(ctx).Workspace, after, limit)
}

// Draft returns a knowledge base that has no row until it is given to Create.
func Draft(name string) *Base { return &Base{Name: name, ID: rand.Text()} }

// Create stores a draft unless its name is taken, and returns the knowledge base that stands.
func (s *Store) Create(ctx context.Context, draft *Base) (*Base, error) {
	_, err := s.db.Exec(ctx, `INSERT INTO retrieval_bases VALUES ($1, $2, $3, '', '', 0, '', '', 0, 0, 0, {now}, {now})
		ON CONFLICT DO NOTHING`, auth.From(ctx).Workspace, draft.Name, draft.ID)
	if err != nil {
		return nil, err
	}
	return s.Base(ctx, draft.Name)
}

// Adopt gives a knowledge base its embedding unless it has one, and returns the one that stands.
func (s *Store) Adopt(ctx context.Context, base *Base, e Embedding) (Embedding, error) {
	_, err := s.db.Exec(ctx, `UPDATE retrieval_bases SET model = $2, answered_by = $3, dimensions = $4, store_connection = $5,
		store_collection = $6 WHERE id = $1 AND model = ''`, base.ID, e.Model, e.AnsweredBy, e.Dimensions, e.Connection, e.Collection)
	if err != nil {
		return e, err
	}
	now, err := s.Base(ctx, base.Name)
	if err != nil {
		return e, err
	}
	if now.ID != base.ID {
		return e, noBase(base.Name)
	}
	return now.Embedding, nil
}

// Drop deletes a knowledge base with all its rows.
func (s *Store) Drop(ctx context.Context, base *Base) error {
	id := []any{base.ID}
	_, err := s.db.Batch(ctx, []sqldb.Statement{
		{Query: `DELETE FROM retrieval_bases WHERE id = $1`, Args: id},
		{Query: `DELETE FROM retrieval_documents WHERE base = $1`, Args: id},
		{Query: `DELETE FROM retrieval_chunks WHERE base = $1`, Args: id},
		{Query: `DELETE FROM retrieval_strays WHERE base = $1`, Args: id},
	})
	return err
}
