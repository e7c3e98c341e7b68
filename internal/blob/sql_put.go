package blob

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	chunkBytes = 1 << 20
	// replacedFor is how long the readers of a replaced blob have to finish.
	replacedFor = time.Hour
	// sweptPerPut is more than the one stray that a Put can leave.
	sweptPerPut = 4
)

// Put implements Store. Each call also removes a few expired uploads.
func (s *SQL) Put(ctx context.Context, key string, r io.Reader) error {
	if err := checkKey(key); err != nil {
		return err
	}
	if err := s.sweep(ctx); err != nil {
		return storeError(ctx, err)
	}
	workspace, _, _ := strings.Cut(key, "/")
	u := &sqlUpload{id: rand.Text(), key: key, workspace: workspace}
	err := s.write(ctx, u, r)
	if err != nil && u.stray {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		_ = s.discard(ctx, u.id) // The sweep gets what this does not.
	}
	return err
}

// write commits each chunk by itself, and the last together with the key.
func (s *SQL) write(ctx context.Context, u *sqlUpload, r io.Reader) error {
	source := pieces{source: r, size: chunkBytes}
	for {
		chunk, last, err := source.next(ctx)
		if err != nil {
			return err
		}
		err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
			switch err := u.add(ctx, tx, chunk); {
			case err != nil:
				return err
			case last:
				return u.publish(ctx, tx)
			case !u.stray:
				u.stray = true
				return u.expire(ctx, tx, u.id, abandonedAfter)
			default:
				return nil
			}
		})
		if err != nil || last {
			return storeError(ctx, err)
		}
	}
}

// discard removes an upload only if it is a stray: a commit that reported an error may have published it.
func (s *SQL) discard(ctx context.Context, upload string) error {
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		return dropChunks(ctx, tx, `DELETE FROM blob_strays WHERE upload = $1 RETURNING upload`, upload)
	})
}

func (s *SQL) sweep(ctx context.Context) error {
	expired, err := sqldb.All(ctx, s.db, sqldb.Column[string], `SELECT upload FROM blob_strays WHERE expires_at < {now} LIMIT $1`, sweptPerPut)
	for _, upload := range expired {
		err = errors.Join(err, s.discard(ctx, upload))
	}
	return err
}

// sqlUpload is one Put under way.
type sqlUpload struct {
	id, key, workspace string
	chunks             int64
	stray              bool // it has a row in blob_strays
}

func (u *sqlUpload) add(ctx context.Context, tx sqldb.Querier, chunk []byte) error {
	if len(chunk) == 0 {
		return nil
	}
	_, err := tx.Exec(ctx, `INSERT INTO blob_chunks (upload, number, workspace, data) VALUES ($1, $2, $3, $4)`, u.id, u.chunks, u.workspace, chunk)
	u.chunks++
	return err
}

// expire makes an upload of the same workspace a stray.
func (u *sqlUpload) expire(ctx context.Context, tx sqldb.Querier, upload string, after time.Duration) error {
	_, err := tx.Exec(ctx, `INSERT INTO blob_strays (upload, workspace, expires_at) VALUES ($1, $2, {now} + $3)`, upload, u.workspace, after.Microseconds())
	return err
}

// publish points the key at the upload.
func (u *sqlUpload) publish(ctx context.Context, tx sqldb.Querier) error {
	if u.stray {
		if kept, err := tx.Exec(ctx, `DELETE FROM blob_strays WHERE upload = $1`, u.id); err != nil {
			return err
		} else if kept == 0 {
			return errors.New("the upload took so long that it was removed")
		}
	}
	// The update changes nothing. It locks the row that is there, and returns its upload.
	current, err := sqldb.One(ctx, tx, sqldb.Column[string], `
		INSERT INTO blobs (key, workspace, upload, chunks) VALUES ($1, $2, $3, $4)
		ON CONFLICT (key) DO UPDATE SET workspace = excluded.workspace RETURNING upload`, u.key, u.workspace, u.id, u.chunks)
	if err != nil || current == u.id {
		return err
	}
	if _, err := tx.Exec(ctx, `UPDATE blobs SET upload = $2, chunks = $3 WHERE key = $1`, u.key, u.id, u.chunks); err != nil {
		return err
	}
	return u.expire(ctx, tx, current, replacedFor)
}
