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

const inSession = `workspace = $1 AND flow = $2 AND session_id = $3`

// Variables implements engine.Sessions. It reads with one statement, so it never sees half of a write.
func (s *Store) Variables(ctx context.Context, session engine.Session, names []string) (*value.Object, error) {
	query, args := `SELECT name, json FROM session_variables WHERE `+inSession, []any{session.Workspace, session.Flow, session.ID}
	if len(names) == 1 {
		query, args = query+` AND name = $4`, append(args, names[0])
	}
	variables := &value.Object{}
	err := s.db.Each(ctx, func(row sqldb.Row) error {
		var name string
		var json []byte
		if err := row.Scan(&name, &json); err != nil || names != nil && !slices.Contains(names, name) {
			return err
		}
		v, err := value.Parse(json)
		variables.Set(name, v)
		return err
	}, query+` ORDER BY name`, args...)
	return variables, err
}

// SetVariables implements engine.Sessions.
func (s *Store) SetVariables(ctx context.Context, session engine.Session, stepKey string, values *value.Object, appending bool) error {
	const upsert = `INSERT INTO session_variables (workspace, flow, session_id, name, json) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, session_id, flow, name) DO UPDATE SET json = `
	runID, _, _ := strings.Cut(stepKey, "-")
	return s.db.Tx(ctx, func(tx sqldb.Querier) error {
		if first, err := tx.Exec(ctx, `INSERT INTO session_writes (run_id, step_key, workspace) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, runID, stepKey, session.Workspace); first == 0 {
			return err
		}
		// Locking in the order of names keeps two writers from waiting for each other.
		for _, name := range slices.Sorted(slices.Values(values.Keys())) {
			v, _ := values.Get(name)
			if appending {
				initial, _ := session.Defaults.Get(name)
				json, err := sqldb.One(ctx, tx, sqldb.Column[[]byte], upsert+`session_variables.json RETURNING json`, session.Workspace, session.Flow, session.ID, name, value.JSON(initial))
				if err != nil {
					return err
				}
				old, err := value.Parse(json)
				if err != nil {
					return err
				}
				v = engine.Appended(old, v)
			}
			json := value.JSON(v)
			if len(json) > s.limits.ValueBytes {
				return expr.TooLarge(&s.limits)
			}
			if _, err := tx.Exec(ctx, upsert+`excluded.json`, session.Workspace, session.Flow, session.ID, name, json); err != nil {
				return err
			}
		}
		return nil
	})
}
