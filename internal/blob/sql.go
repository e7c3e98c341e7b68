package blob

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"io"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

//go:embed migrations
var migrations embed.FS

// SQL keeps blobs as rows of 1 MiB, so that replicas which share a database need nothing else.
// It holds no transaction or connection while it waits for a caller.
type SQL struct {
	db sqldb.DB
}

// NewSQL opens the store in db, and brings its tables up to date.
func NewSQL(ctx context.Context, db sqldb.DB) (*SQL, error) {
	if err := Schema().Migrate(ctx, db); err != nil {
		return nil, err
	}
	return &SQL{db: db}, nil
}

// Get implements Store. If the blob is deleted while it is read, the reader fails with ErrNotFound.
func (s *SQL) Get(ctx context.Context, key string) (io.ReadCloser, error) {
	if err := checkKey(key); err != nil {
		return nil, err
	}
	reader, err := sqldb.One(ctx, s.db, func(row sqldb.Row) (*chunkReader, error) {
		r := &chunkReader{ctx: ctx, db: s.db}
		return r, row.Scan(&r.upload, &r.chunks)
	}, `SELECT upload, chunks FROM blobs WHERE key = $1`, key)
	if err != nil {
		return nil, readError(ctx, err)
	}
	return io.NopCloser(reader), nil
}

// Delete implements Store.
func (s *SQL) Delete(ctx context.Context, key string) error {
	if err := checkKey(key); err != nil {
		return err
	}
	return storeError(ctx, s.db.Tx(ctx, func(tx sqldb.Querier) error {
		return dropChunks(ctx, tx, `DELETE FROM blobs WHERE key = $1 RETURNING upload`, key)
	}))
}

// dropChunks runs a statement that gives up at most one upload, and deletes the chunks of that upload.
func dropChunks(ctx context.Context, tx sqldb.Querier, statement, argument string) error {
	upload, err := sqldb.One(ctx, tx, sqldb.Column[string], statement, argument)
	if errors.Is(err, sqldb.ErrNoRows) {
		return nil
	} else if err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `DELETE FROM blob_chunks WHERE upload = $1`, upload)
	return err
}

func readError(ctx context.Context, err error) error {
	if errors.Is(err, sqldb.ErrNoRows) {
		return ErrNotFound
	}
	return storeError(ctx, err)
}

// chunkReader reads one upload with a query for each chunk.
type chunkReader struct {
	ctx          context.Context
	db           sqldb.DB
	upload       string
	next, chunks int64
	current      bytes.Reader
}

func (r *chunkReader) Read(p []byte) (int, error) {
	if r.current.Len() == 0 && r.next < r.chunks {
		data, err := sqldb.One(r.ctx, r.db, sqldb.Column[[]byte], `SELECT data FROM blob_chunks WHERE upload = $1 AND number = $2`, r.upload, r.next)
		if err != nil {
			return 0, readError(r.ctx, err)
		}
		r.current.Reset(data)
		r.next++
	}
	return r.current.Read(p)
}
