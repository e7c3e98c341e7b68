package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Each method here does one small batch, and may run on many replicas at once.

// idAt is less than the id of all that is made from then on.
func idAt(t time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(uint64(max(t.UnixMilli(), 0))) // It refuses only years after 10,000.
	return strings.ToLower(id.String())
}

// ExpireRuns deletes runs that ended before a time and whose ids are greater than after. It returns how many, and the
// id from which to go on. Ids sort by the time of creation, so this reads no younger run and needs no index of its own.
func (s *Store) ExpireRuns(ctx context.Context, before time.Time, after string) (int, string, error) {
	ids, err := s.deleteRuns(ctx, `id > $1 AND id < $2 AND ended_at < $3 ORDER BY id LIMIT $4 {skip locked}`, after, idAt(before), before.UnixMicro(), atOnce)
	if err != nil || len(ids) == 0 {
		return 0, after, err
	}
	return len(ids), slices.Max(ids), nil
}

// ExpireUploads deletes files that were uploaded before a time and that no run holds, and returns how many.
func (s *Store) ExpireUploads(ctx context.Context, before time.Time) (count int, err error) {
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		ids, err := sqldb.All(ctx, tx, sqldb.Column[string], `SELECT id FROM files WHERE id < $1 AND NOT made AND `+unheld+` ORDER BY id LIMIT $2 {skip locked}`, idAt(before), atOnce)
		if err == nil && len(ids) > 0 {
			in, list := among(ids)
			count, err = discard(ctx, tx, `files WHERE id`+in+` AND `+unheld, list...)
		}
		return err
	})
	return count, err
}

// ReleaseOrphans looks at what was stored for runs a day before now, and gives up that of runs which never came to exist:
// their start was refused, repeated an earlier one, or was cut off. It returns how many runs it looked at.
func (s *Store) ReleaseOrphans(ctx context.Context, now time.Time) (int, error) {
	ids, err := sqldb.All(ctx, s.db, sqldb.Column[string],
		`SELECT run_id FROM run_blobs WHERE check_at < $1 UNION ALL SELECT run_id FROM file_holds WHERE check_at < $1 LIMIT $2`, now.UnixMicro(), atOnce)
	if err != nil || len(ids) == 0 {
		return 0, err
	}
	return len(ids), s.Forget(ctx, ids...)
}

// Forget gives up what was stored for those of some runs that do not exist, and never will.
func (s *Store) Forget(ctx context.Context, ids ...string) error {
	in, list := among(ids)
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		existing, err := sqldb.All(ctx, tx, sqldb.Column[string], `SELECT id FROM runs WHERE id`+in+` ORDER BY id {for update}`, list...)
		if orphans := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return slices.Contains(existing, id) }); err == nil && len(orphans) > 0 {
			err = release(ctx, tx, orphans)
		}
		for _, table := range []string{"run_blobs", "file_holds"} {
			if err == nil {
				_, err = tx.Exec(ctx, `UPDATE `+table+` SET check_at = NULL WHERE check_at IS NOT NULL AND run_id`+in, list...)
			}
		}
		return err
	})
}

// ExpireBundle looks at one bundle that has been neither saved nor looked at for a day before now, and deletes it
// unless a run has it. It returns 0 if there is none to look at. Asked for an equal digest, PostgreSQL might read every run.
func (s *Store) ExpireBundle(ctx context.Context, now time.Time) (int, error) {
	due, err := sqldb.All(ctx, s.db, func(row sqldb.Row) ([]any, error) {
		var workspace, digest string
		var used bool
		err := row.Scan(&workspace, &digest, &used)
		return []any{workspace, digest, used}, err
	}, `SELECT workspace, digest, coalesce((SELECT bundle = b.digest AND workspace = b.workspace FROM runs
			WHERE (bundle, workspace) >= (b.digest, b.workspace) ORDER BY bundle, workspace LIMIT 1), FALSE)
		FROM bundles b WHERE check_at < $1 LIMIT 1`, now.UnixMicro())
	if err != nil || len(due) == 0 {
		return 0, err
	}
	// A start that has saved the bundle since has moved check_at.
	const stillDue = ` WHERE workspace = $1 AND digest = $2 AND check_at < $3`
	if b := due[0]; b[2] == true {
		_, err = s.db.Exec(ctx, `UPDATE bundles SET check_at = $4`+stillDue, b[0], b[1], now.UnixMicro(), now.Add(grace).UnixMicro())
	} else {
		_, err = s.db.Exec(ctx, `DELETE FROM bundles`+stillDue, b[0], b[1], now.UnixMicro())
	}
	return 1, err
}

// ErrBlobKept says that a batch of trash went through, but for a blob that could not be deleted.
var ErrBlobKept = errors.New("a blob could not be deleted")

// trashRetry is how long a blob that could not be deleted is left alone.
const trashRetry = 10 * time.Minute

// EmptyTrash deletes blobs that no row names, and returns how many. It deletes none while a backup, which may need them, is being taken.
// One that cannot be deleted is tried again later, and its error comes with the count of the others.
func (s *Store) EmptyTrash(ctx context.Context, now time.Time) (int, error) {
	var listed, unnamed []string
	err := s.db.Each(ctx, func(row sqldb.Row) error {
		var key string
		var named bool
		err := row.Scan(&key, &named)
		if listed = append(listed, key); !named {
			unnamed = append(unnamed, key)
		}
		return err
	}, `SELECT key, (SELECT run_id FROM run_blobs WHERE blob_key = blob_trash.key) IS NOT NULL FROM blob_trash WHERE due_at < $1 ORDER BY due_at LIMIT $2`, now.UnixMicro(), atOnce)
	if err != nil || len(listed) == 0 {
		return 0, err
	}
	// This is asked second: a backup that begins later finds the rows gone already.
	if busy, err := s.db.InSnapshot(ctx); busy || err != nil {
		return 0, err
	}
	var failure error
	for _, key := range unnamed {
		err := s.blobs.Delete(ctx, key)
		if err == nil {
			continue
		}
		// It steps back behind all others. Where the whole store is down, trying those now would only take long.
		_, postponing := s.db.Exec(ctx, `UPDATE blob_trash SET due_at = $2 WHERE key = $1 AND due_at < $2`, key, now.Add(trashRetry).UnixMicro())
		if postponing != nil || fault.Unavailable(err) {
			return 0, errors.Join(err, postponing)
		}
		listed, failure = slices.DeleteFunc(listed, func(other string) bool { return other == key }), errors.Join(ErrBlobKept, err)
	}
	if len(listed) == 0 {
		return 0, failure
	}
	in, list := among(listed)
	_, err = s.db.Exec(ctx, `DELETE FROM blob_trash WHERE key`+in, list...)
	return len(listed), cmp.Or(err, failure)
}
