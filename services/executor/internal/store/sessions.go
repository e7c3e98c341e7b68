package store

import (
	"context"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/flow/expr"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// A variable is its row in session_variables, with its rows in session_items appended.
const (
	inSession      = `workspace = $1 AND flow = $2 AND session_id = $3`
	ofVariable     = inSession + ` AND name = $4`
	upsertVariable = `INSERT INTO session_variables (workspace, flow, session_id, name, json) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, session_id, flow, name) DO UPDATE SET json = `
)

// Variables implements engine.Sessions. It reads with one statement, so it never sees half of a write.
func (s *Store) Variables(ctx context.Context, session engine.Session, names []string) (*value.Object, error) {
	where, args := inSession, []any{session.Workspace, session.Flow, session.ID}
	if len(names) == 1 {
		where, args = ofVariable, append(args, names[0])
	}
	variables := &value.Object{}
	err := s.db.Each(ctx, func(row sqldb.Row) error {
		var name string
		var size int64
		var json []byte
		if err := row.Scan(&name, &size, &json); err != nil || names != nil && !slices.Contains(names, name) {
			return err
		}
		v, err := value.Parse(json)
		if size > 0 {
			v = engine.Appended(value.Field(variables, name), v)
		}
		variables.Set(name, v)
		return err
	}, `SELECT name, 0 AS size, json FROM session_variables WHERE `+where+` UNION ALL SELECT name, size, json FROM session_items WHERE `+where+` ORDER BY name, size`, args...)
	return variables, err
}

// SetVariables implements engine.Sessions.
func (s *Store) SetVariables(ctx context.Context, session engine.Session, stepKey string, values *value.Object, appending bool) error {
	runID, _, _ := strings.Cut(stepKey, "-")
	write := replaceVariable
	if appending {
		write = appendToVariable
	}
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		if first, err := tx.Exec(ctx, `INSERT INTO session_writes (run_id, step_key, workspace) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, runID, stepKey, session.Workspace); first == 0 {
			return err
		}
		// Locking in the order of names keeps two writers from waiting for each other.
		for _, name := range slices.Sorted(slices.Values(values.Keys())) {
			size, err := write(ctx, tx, session, name, value.JSON(value.Field(values, name)))
			if err != nil {
				return err
			}
			if size > int64(s.limits.ValueBytes) {
				return expr.TooLarge(&s.limits)
			}
		}
		return nil
	})
}

// replaceVariable and appendToVariable lock the variable's row first, and return its new size.
func replaceVariable(ctx context.Context, tx sqldb.Querier, session engine.Session, name string, json []byte) (int64, error) {
	_, err := tx.Exec(ctx, upsertVariable+`excluded.json`, session.Workspace, session.Flow, session.ID, name, json)
	if err == nil {
		_, err = tx.Exec(ctx, `DELETE FROM session_items WHERE `+ofVariable, session.Workspace, session.Flow, session.ID, name)
	}
	return int64(len(json)), err
}

func appendToVariable(ctx context.Context, tx sqldb.Querier, session engine.Session, name string, json []byte) (int64, error) {
	start, err := sqldb.One(ctx, tx, sqldb.Column[int64], upsertVariable+`session_variables.json RETURNING length(json)`,
		session.Workspace, session.Flow, session.ID, name, value.JSON(value.Field(session.Defaults, name)))
	if err != nil {
		return 0, err
	}
	return sqldb.One(ctx, tx, sqldb.Column[int64], `INSERT INTO session_items (workspace, flow, session_id, name, json, size)
		VALUES ($1, $2, $3, $4, $5, coalesce((SELECT size FROM session_items WHERE `+ofVariable+` ORDER BY size DESC LIMIT 1), $6) + $7) RETURNING size`,
		session.Workspace, session.Flow, session.ID, name, json, start, int64(len(json)+len(",")))
}
