package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Document is one version of a document. Metadata, here and in a chunk, is a JSON object or empty.
type Document struct {
	ID      string
	Version Version
	// Digest covers everything that decides its chunks and vectors.
	Digest          string
	Title, Metadata string
	ChunkCount      int32
	UpdatedAt       int64
	Chunks          []Chunk
}

// Chunk is a piece of a document.
type Chunk struct{ Text, Metadata string }

// Passage is a chunk as it is indexed, embedded and reranked: under its document's title.
func (d *Document) Passage(i int) string {
	if d.Title == "" {
		return d.Chunks[i].Text
	}
	return d.Title + "\n" + d.Chunks[i].Text
}

const (
	documentColumns = `SELECT d.id, d.version, d.digest, d.title, d.metadata, d.chunks, d.updated_at`
	selectDocuments = documentColumns + ` FROM retrieval_documents d WHERE base = $1 AND version <> '' `
	selectWhole     = documentColumns + `, d.generation, coalesce(c.body, ''), coalesce(c.metadata, ''), coalesce(c.ordinal, -1)
		FROM retrieval_documents d LEFT JOIN retrieval_chunks c ON c.base = d.base AND c.version = d.version WHERE d.base = $1 `
)

func (d *Document) scan(row sqldb.Row, more ...any) error {
	return row.Scan(append([]any{&d.ID, (*string)(&d.Version), &d.Digest, &d.Title, &d.Metadata, &d.ChunkCount, &d.UpdatedAt}, more...)...)
}

func scanDocument(row sqldb.Row) (*Document, error) {
	var d Document
	return &d, d.scan(row)
}

// NoDocument reports a missing document.
func NoDocument(id string) error { return fault.NotFound("DOCUMENT_NOT_FOUND", "document", id) }

// Head returns a document without its chunks, or nil.
func (s *Store) Head(ctx context.Context, base *Base, id string) (*Document, error) {
	d, err := sqldb.One(ctx, s.db, scanDocument, selectDocuments+`AND id = $2`, base.ID, id)
	if errors.Is(err, sqldb.ErrNoRows) {
		err = nil
	}
	return d, err
}

// Heads lists documents by id, without their chunks.
func (s *Store) Heads(ctx context.Context, base *Base, after string, limit int) ([]*Document, error) {
	return sqldb.All(ctx, s.db, scanDocument, selectDocuments+`AND id > $2 ORDER BY id LIMIT $3`, base.ID, after, limit)
}

// Document returns a document with its chunks.
func (s *Store) Document(ctx context.Context, base *Base, id string) (found *Document, _ error) {
	_, err := s.whole(ctx, func(d *Document) { found = d }, selectWhole+`AND d.id = $2`, base.ID, id)
	if err == nil && (found == nil || found.Version == "") {
		err = NoDocument(id)
	}
	return found, err
}

// Changes visits the documents that were written after a generation, and returns the newest generation among them.
// A deleted one has no chunks.
func (s *Store) Changes(ctx context.Context, base *Base, after int64, visit func(*Document)) (int64, error) {
	return s.whole(ctx, visit, selectWhole+`AND d.generation > $2`, base.ID, after)
}

// whole puts documents together from rows in any order, which spares the database from sorting their text.
func (s *Store) whole(ctx context.Context, visit func(*Document), query string, args ...any) (newest int64, err error) {
	type partial struct {
		*Document
		filled int32
	}
	begun := map[string]*partial{}
	err = s.db.Each(ctx, func(row sqldb.Row) error {
		var d Document
		var chunk Chunk
		var generation, position int64
		if err := d.scan(row, &generation, &chunk.Text, &chunk.Metadata, &position); err != nil {
			return err
		}
		newest = max(newest, generation)
		p := begun[d.ID]
		if p == nil {
			d.Chunks = make([]Chunk, d.ChunkCount)
			p = &partial{Document: &d}
			begun[d.ID] = p
		}
		if position >= 0 {
			p.Chunks[position] = chunk
			p.filled++
		}
		if p.filled == p.ChunkCount {
			delete(begun, d.ID)
			visit(p.Document)
		}
		return nil
	}, query, args...)
	return newest, err
}

// Passages returns, for each chunk that still exists, its document with that chunk alone.
func (s *Store) Passages(ctx context.Context, base *Base, refs []Ref) (map[Ref]*Document, error) {
	found := make(map[Ref]*Document, len(refs))
	for group := range slices.Chunk(refs, 16) {
		args, rows := []any{base.ID}, make([]string, len(group))
		for i, ref := range group {
			args = append(args, string(ref.Version), ref.Position)
			rows[i] = documentColumns + `, c.body, c.metadata, c.ordinal FROM retrieval_chunks c
				JOIN retrieval_documents d ON d.base = c.base AND d.id = c.document
				WHERE c.base = $1 AND c.version = $` + strconv.Itoa(2*i+2) + ` AND c.ordinal = $` + strconv.Itoa(2*i+3)
		}
		err := s.db.Each(ctx, func(row sqldb.Row) error {
			d, position := &Document{Chunks: make([]Chunk, 1)}, int32(0)
			err := d.scan(row, &d.Chunks[0].Text, &d.Chunks[0].Metadata, &position)
			found[Ref{d.Version, position}] = d
			return err
		}, strings.Join(rows, " UNION ALL "), args...)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}
