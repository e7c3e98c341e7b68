package store

import (
	"context"
	"strings"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// atOnce is how many runs, files or blobs one transaction deletes.
const atOnce = 200

// DeleteRun deletes a run that has ended, and all that only it needs. Its blobs are left for EmptyTrash.
func (s *Store) DeleteRun(ctx context.Context, workspace, id string) error {
	deleted, err := s.deleteRuns(ctx, `id = $1 AND workspace = $2 {for update}`, id, workspace)
	if err != nil || len(deleted) > 0 {
		return err
	}
	run, err := s.run(ctx, withNeither, workspace, id)
	if err != nil {
		return err
	}
	if Ended(run.State) {
		return s.DeleteRun(ctx, workspace, id)
	}
	return fault.Refused("RUN_NOT_ENDED", "the run %s is %s; cancel it, or wait for its end", id, strings.ToLower(run.State.String()))
}

// deleteRuns deletes those runs that have ended among the ones that a condition chooses and locks, and returns their ids.
func (s *Store) deleteRuns(ctx context.Context, which string, args ...any) (ids []string, err error) {
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		// States up to 3 are not final.
		if ids, err = sqldb.All(ctx, tx, sqldb.Column[string], `SELECT id FROM runs WHERE state > 3 AND `+which, args...); err != nil || len(ids) == 0 {
			return err
		}
		in, list := among(ids)
		for _, rows := range []string{`runs WHERE id`, `journal WHERE run_id`, `approvals WHERE run_id`, `session_writes WHERE run_id`, `callbacks WHERE run_id`} {
			if _, err := tx.Exec(ctx, `DELETE FROM `+rows+in, list...); err != nil {
				return err
			}
		}
		return release(ctx, tx, ids)
	})
	return ids, err
}

// among returns an IN clause and its arguments. Only two lengths occur, so that few statements are prepared.
func among(ids []string) (string, []any) {
	args := make([]any, atOnce)
	if len(ids) == 1 {
		args = args[:1]
	}
	for i := range args {
		args[i] = ids[min(i, len(ids)-1)]
	}
	return ` IN (` + sqldb.Placeholders(len(args)) + `)`, args
}

// release gives up the large values and the files of runs that do not exist.
func release(ctx context.Context, tx sqldb.Querier, runIDs []string) error {
	in, list := among(runIDs)
	if _, err := discard(ctx, tx, `run_blobs WHERE run_id`+in, list...); err != nil {
		return err
	}
	// Of two runs that give up one file at once, the second to get this lock sees that the first has.
	made, err := sqldb.All(ctx, tx, func(row sqldb.Row) ([]any, error) {
		var workspace, id string
		err := row.Scan(&workspace, &id)
		return []any{workspace, id}, err
	}, `SELECT workspace, id FROM files WHERE made AND id IN (SELECT file_id FROM file_holds WHERE run_id`+in+`) ORDER BY id {for update}`, list...)
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM file_holds WHERE run_id`+in, list...)
	}
	for i := 0; i < len(made) && err == nil; i++ {
		_, err = discard(ctx, tx, `files WHERE workspace = $1 AND id = $2 AND `+unheld, made[i]...)
	}
	return err
}

const unheld = `NOT EXISTS (SELECT 1 FROM file_holds WHERE file_id = files.id)`

// discard deletes rows that name blobs, and lists those as trash.
func discard(ctx context.Context, tx sqldb.Querier, rows string, args ...any) (int, error) {
	keys, err := sqldb.All(ctx, tx, sqldb.Column[string], `DELETE FROM `+rows+` RETURNING blob_key`, args...)
	for i := 0; i < len(keys) && err == nil; i++ {
		_, err = tx.Exec(ctx, `INSERT INTO blob_trash (key, due_at) VALUES ($1, 0) ON CONFLICT (key) DO UPDATE SET due_at = 0`, keys[i])
	}
	return len(keys), err
}

// DeleteSession deletes what the workspace of ctx keeps of a session, and returns the ids of its interpreters in the platform's sandbox.
func (s *Store) DeleteSession(ctx context.Context, id string, withRuns bool) (*executorv1.DeleteSessionResponse, []string, error) {
	const ofSession = `workspace = $1 AND session_id = $2`
	workspace, deleted := auth.From(ctx).Workspace, &executorv1.DeleteSessionResponse{}
	active, err := sqldb.All(ctx, s.db, sqldb.Column[string], `SELECT id FROM runs WHERE `+ofSession+` AND session_id <> '' AND state <= 3 LIMIT 1`, workspace, id)
	if err != nil {
		return nil, nil, err
	} else if len(active) > 0 {
		return nil, nil, fault.Refused("RUN_NOT_ENDED", "the session's run %s has not ended, and could write to it again; cancel it, or wait for its end", active[0])
	}
	for more := withRuns; more; {
		ids, err := s.deleteRuns(ctx, ofSession+` AND session_id <> '' ORDER BY id LIMIT $3 {for update}`, workspace, id, atOnce)
		if err != nil {
			return nil, nil, err
		}
		deleted.Runs, more = deleted.GetRuns()+int32(len(ids)), len(ids) > 0
	}
	var local []string
	err = s.db.Tx(ctx, func(tx sqldb.Querier) error {
		variables, err := tx.Exec(ctx, `DELETE FROM session_variables WHERE `+ofSession, workspace, id)
		if err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `DELETE FROM session_items WHERE `+ofSession, workspace, id); err != nil {
			return err
		}
		turns, err := tx.Exec(ctx, `DELETE FROM memory_turns WHERE `+ofSession, workspace, id)
		if err != nil {
			return err
		}
		deleted.Variables, deleted.MemoryTurns = int32(variables), int32(turns)
		return tx.Each(ctx, func(row sqldb.Row) error {
			var interpreter string
			var isLocal bool
			err := row.Scan(&interpreter, &isLocal)
			if deleted.Interpreters++; isLocal {
				local = append(local, interpreter)
			}
			return err
		}, `DELETE FROM interpreter_sessions WHERE workspace = $1 AND flow_session = $2 RETURNING session_id, is_local`, workspace, id)
	})
	return deleted, local, err
}
