package store

import (
	"context"
	"errors"
	"time"

	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// interpreterKeptFor is how long after its last use a session's loss is still reported.
const interpreterKeptFor = 24 * time.Hour

// Interpreter implements kinds.Interpreters.
func (s *Store) Interpreter(ctx context.Context, name string) (string, error) {
	now := time.Now()
	var id string
	err := s.db.Tx(ctx, func(tx sqldb.Querier) (err error) {
		id, err = sqldb.One(ctx, tx, sqldb.Column[string], `UPDATE interpreter_sessions SET used_at = $3 WHERE workspace = $1 AND name = $2 AND used_at > $4 RETURNING session_id`,
			auth.From(ctx).Workspace, name, now.UnixMicro(), now.Add(-interpreterKeptFor).UnixMicro())
		return err
	})
	if errors.Is(err, sqldb.ErrNoRows) {
		return "", nil
	}
	return id, err
}

// ShareInterpreter implements kinds.Interpreters.
func (s *Store) ShareInterpreter(ctx context.Context, name, id, flowSession string, local bool) (shared string, err error) {
	now := time.Now()
	if _, err := s.db.Exec(ctx, `DELETE FROM interpreter_sessions WHERE used_at <= $1`, now.Add(-interpreterKeptFor).UnixMicro()); err != nil {
		return "", err
	}
	err = s.db.Tx(ctx, func(tx sqldb.Querier) (err error) {
		shared, err = sqldb.One(ctx, tx, sqldb.Column[string], `INSERT INTO interpreter_sessions (workspace, name, session_id, used_at, flow_session, is_local) VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (workspace, name) DO UPDATE SET used_at = excluded.used_at RETURNING session_id`, auth.From(ctx).Workspace, name, id, now.UnixMicro(), flowSession, local)
		return err
	})
	return shared, err
}

// ForgetInterpreter implements kinds.Interpreters.
func (s *Store) ForgetInterpreter(ctx context.Context, name, id string) error {
	_, err := s.db.Exec(ctx, `DELETE FROM interpreter_sessions WHERE workspace = $1 AND name = $2 AND session_id = $3`, auth.From(ctx).Workspace, name, id)
	return err
}
