package store

import (
	"context"
	"slices"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Mark is how far a run has come. The zero value says that this is not known.
type Mark struct {
	State executorv1.Run_State
	// Events is the length of its journal.
	Events int64
}

// Marks returns the marks of those runs that exist, by id.
func (s *Store) Marks(ctx context.Context, ids []string) (map[string]Mark, error) {
	marks := make(map[string]Mark, len(ids))
	for some := range slices.Chunk(ids, atOnce) {
		in, args := among(some)
		_, err := sqldb.All(ctx, s.db, func(r sqldb.Row) (id string, err error) {
			var mark Mark
			err = r.Scan(&id, &mark.State, &mark.Events)
			marks[id] = mark
			return id, err
		}, `SELECT id, state, COALESCE((SELECT max(last_event) FROM journal WHERE run_id = runs.id), 0) FROM runs WHERE id`+in, args...)
		if err != nil {
			return nil, err
		}
	}
	return marks, nil
}
