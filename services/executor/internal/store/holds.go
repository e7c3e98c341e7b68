package store

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// grace is how long something that has been stored may wait for the row that refers to it.
const grace = 24 * time.Hour

type runKey struct{}

// WithRun returns a context in which the files that are saved belong to a run, and those that are opened are held by it.
func WithRun(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, runKey{}, id)
}

func runOf(ctx context.Context) string {
	id, _ := ctx.Value(runKey{}).(string)
	return id
}

// put stores a blob and then makes the rows that name it. In between it is listed as trash, so that a crash leaks nothing.
func (s *Store) put(ctx context.Context, key string, content io.Reader, rows func() []sqldb.Statement) error {
	_, err := s.db.Exec(ctx, `INSERT INTO blob_trash (key, due_at) VALUES ($1, {now} + $2) ON CONFLICT (key) DO UPDATE SET due_at = excluded.due_at`,
		key, grace.Microseconds())
	if err == nil {
		err = s.blobs.Put(ctx, key, content)
	}
	if err == nil {
		_, err = s.db.Batch(ctx, append(rows(), sqldb.Statement{Query: `DELETE FROM blob_trash WHERE key = $1`, Args: []any{key}}))
	}
	return err
}

// holding keeps a file for as long as a run exists. The lock makes it wait for a deletion of that file, and then change nothing.
func holding(workspace, runID, fileID string) sqldb.Statement {
	return sqldb.Statement{
		Query: `INSERT INTO file_holds (run_id, file_id, check_at) SELECT $1, id, {now} + $4 FROM files WHERE workspace = $2 AND id = $3 {for share}
			ON CONFLICT (run_id, file_id) DO UPDATE SET check_at = excluded.check_at`,
		Args: []any{runID, workspace, fileID, grace.Microseconds()},
	}
}

// HoldFiles keeps files for as long as a run exists, which it need not yet. One that is gone gives a FILE_NOT_FOUND fault.
func (s *Store) HoldFiles(ctx context.Context, runID string, ids []string) error {
	missing, err := s.hold(ctx, runID, ids)
	if err == nil && missing != "" {
		return noFile(missing)
	}
	return err
}

func (s *Store) hold(ctx context.Context, runID string, ids []string) (missing string, err error) {
	if len(ids) == 0 {
		return "", nil
	}
	ids = slices.Sorted(slices.Values(ids)) // Deletions lock in this order too.
	statements := make([]sqldb.Statement, len(ids))
	for i, id := range ids {
		statements[i] = holding(auth.From(ctx).Workspace, runID, id)
	}
	changed, err := s.db.Batch(ctx, statements)
	if i := slices.Index(changed, 0); err == nil && i >= 0 {
		missing = ids[i]
	}
	return missing, err
}

// holdOpened lets the run of ctx, if there is one, hold a file that it has come by in any other way than being given it.
func (s *Store) holdOpened(ctx context.Context, id string) error {
	runID := runOf(ctx)
	if runID == "" {
		return nil
	}
	_, err := sqldb.One(ctx, s.db, sqldb.Column[string], `SELECT file_id FROM file_holds WHERE run_id = $1 AND file_id = $2`, runID, id)
	if errors.Is(err, sqldb.ErrNoRows) {
		return s.HoldFiles(ctx, runID, []string{id})
	}
	return err
}

// Inherit lets a fork hold its origin's files. Call it when all else has been copied: if the origin
// has been deleted meanwhile, what was read of it may be partial, and this returns a RUN_NOT_FOUND fault.
func (s *Store) Inherit(ctx context.Context, forkID string, origin *Run) error {
	ids, err := sqldb.All(ctx, s.db, sqldb.Column[string], `SELECT file_id FROM file_holds WHERE run_id = $1`, origin.ID)
	if err == nil {
		_, err = s.hold(ctx, forkID, ids)
	}
	if err == nil {
		_, err = s.run(ctx, withNeither, origin.Workspace, origin.ID)
	}
	return err
}
