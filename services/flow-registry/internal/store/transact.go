package store

import (
	"context"
	"errors"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// optimisticAttempts is how often a transaction may be overtaken before it locks the workspace.
const optimisticAttempts = 2

var errOvertaken = errors.New("the workspace has changed")

// Tx reads one state of a workspace and collects changes to it. Its reads do not see its changes.
type Tx struct {
	*View

	generation int64
	changes    []func(context.Context, sqldb.Querier) error
}

// Transact runs do as if nothing else touched the workspace of ctx, and then makes all its changes or, if it
// fails, none. It may run do more than once.
//
// Checking flows takes far longer than storing them, and SQLite has one writer, which runs need. So do first
// runs without a lock, and its outcome counts only if the workspace's generation has not moved meanwhile.
func (s *Store) Transact(ctx context.Context, do func(*Tx) error) error {
	for range optimisticAttempts {
		if err := s.attempt(ctx, do); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return s.db.Tx(ctx, func(q sqldb.Querier) (err error) {
		tx := &Tx{View: s.view(ctx, q)}
		if tx.generation, err = tx.readGeneration(ctx, generationQuery+` {for update}`); err != nil {
			return err
		}
		if err := do(tx); err != nil || len(tx.changes) == 0 {
			return err
		}
		return tx.commit(ctx, q)
	})
}

func (s *Store) attempt(ctx context.Context, do func(*Tx) error) (err error) {
	tx := &Tx{View: s.View(ctx)}
	if tx.generation, err = tx.Generation(ctx); err != nil {
		return err
	}
	outcome := do(tx)
	if outcome == nil && len(tx.changes) > 0 {
		return s.db.Tx(ctx, func(q sqldb.Querier) error { return tx.commit(ctx, q) })
	}
	switch now, err := tx.Generation(ctx); {
	case err != nil:
		return err
	case now != tx.generation:
		return errOvertaken
	default:
		return outcome
	}
}

func (tx *Tx) commit(ctx context.Context, q sqldb.Querier) error {
	moved, err := q.Exec(ctx, `UPDATE registry_workspaces SET generation = generation + 1 WHERE workspace = $1 AND generation = $2`, tx.workspace, tx.generation)
	if err != nil {
		return err
	}
	if moved == 0 {
		return errOvertaken
	}
	for _, change := range tx.changes {
		if err := change(ctx, q); err != nil {
			return err
		}
	}
	return nil
}

// Discard forgets the changes so far.
func (tx *Tx) Discard() { tx.changes = nil }

// change adds a statement whose first argument is the workspace.
func (tx *Tx) change(query string, args ...any) {
	tx.changes = append(tx.changes, func(ctx context.Context, q sqldb.Querier) error {
		_, err := q.Exec(ctx, query, append([]any{tx.workspace}, args...)...)
		return err
	})
}

const generationQuery = `SELECT generation FROM registry_workspaces WHERE workspace = $1`

// Generation returns a number that grows with every change to the workspace.
func (v *View) Generation(ctx context.Context) (int64, error) {
	return v.readGeneration(ctx, generationQuery)
}

func (v *View) readGeneration(ctx context.Context, query string) (int64, error) {
	generation, err := sqldb.One(ctx, v.q, sqldb.Column[int64], query, v.workspace)
	if errors.Is(err, ErrNotFound) {
		return 0, NoWorkspace(v.workspace)
	}
	return generation, err
}
