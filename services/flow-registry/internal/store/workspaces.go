package store

import (
	"context"
	"errors"
	"time"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const selectWorkspaces = `SELECT workspace, create_time, suspended, requests_per_second, max_running_runs, max_queued_runs FROM registry_workspaces `

func scanWorkspace(row sqldb.Row) (*registryv1.Workspace, error) {
	w := &registryv1.Workspace{Limits: &registryv1.WorkspaceLimits{}}
	var created int64
	err := row.Scan(&w.Name, &created, &w.Suspended, &w.Limits.RequestsPerSecond, &w.Limits.MaxRunningRuns, &w.Limits.MaxQueuedRuns)
	w.CreateTime = timestamp(created)
	return w, err
}

// NoWorkspace is the answer about a workspace that does not exist, or that the caller may not know of.
func NoWorkspace(name string) error { return fault.NotFound("WORKSPACE_NOT_FOUND", "workspace", name) }

// Workspace returns any workspace, whoever asks.
func (s *Store) Workspace(ctx context.Context, name string) (*registryv1.Workspace, error) {
	if !storable(name) {
		return nil, ErrNotFound
	}
	return sqldb.One(ctx, s.db, scanWorkspace, selectWorkspaces+`WHERE workspace = $1`, name)
}

// VisibleWorkspace returns the caller's own workspace or, to an operator, any. Otherwise it returns NoWorkspace.
func (s *Store) VisibleWorkspace(ctx context.Context, name string) (*registryv1.Workspace, error) {
	if caller := auth.From(ctx); name != caller.Workspace && !caller.IsOperator() {
		return nil, NoWorkspace(name)
	}
	workspace, err := s.Workspace(ctx, name)
	if errors.Is(err, ErrNotFound) {
		return nil, NoWorkspace(name)
	}
	return workspace, err
}

// Workspaces lists all workspaces by name.
func (s *Store) Workspaces(ctx context.Context, after string, limit int) ([]*registryv1.Workspace, error) {
	return sqldb.All(ctx, s.db, scanWorkspace, selectWorkspaces+`WHERE workspace > $1 ORDER BY workspace LIMIT $2`, after, limit)
}

// AddWorkspace makes a workspace together with its first admin key, or returns ErrExists.
func (s *Store) AddWorkspace(ctx context.Context, workspace string, limits *registryv1.WorkspaceLimits, keyName, secret string) (*registryv1.Key, error) {
	tx := &Tx{View: &View{workspace: workspace}}
	key := tx.PutKey(keyName, auth.Admin, secret, nil)
	return key, s.db.Tx(ctx, func(q sqldb.Querier) error {
		if err := addWorkspace(ctx, q, workspace, limits); err != nil {
			return err
		}
		return tx.commit(ctx, q)
	})
}

func addWorkspace(ctx context.Context, q sqldb.Querier, workspace string, limits *registryv1.WorkspaceLimits) error {
	added, err := q.Exec(ctx, `INSERT INTO registry_workspaces (workspace, generation, create_time, requests_per_second, max_running_runs, max_queued_runs)
		VALUES ($1, 0, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		workspace, time.Now().UnixMicro(), limits.GetRequestsPerSecond(), limits.GetMaxRunningRuns(), limits.GetMaxQueuedRuns())
	if err == nil && added == 0 {
		return ErrExists
	}
	return err
}

// UpdateWorkspace applies change to a workspace as it stands, and returns the result.
func (s *Store) UpdateWorkspace(ctx context.Context, name string, change func(*registryv1.Workspace)) (w *registryv1.Workspace, err error) {
	if !storable(name) {
		return nil, ErrNotFound
	}
	err = s.db.Tx(ctx, func(q sqldb.Querier) error {
		if w, err = sqldb.One(ctx, q, scanWorkspace, selectWorkspaces+`WHERE workspace = $1 {for update}`, name); err != nil {
			return err
		}
		change(w)
		limits := w.GetLimits()
		_, err := q.Exec(ctx, `UPDATE registry_workspaces SET suspended = $2, requests_per_second = $3, max_running_runs = $4, max_queued_runs = $5 WHERE workspace = $1`,
			name, w.GetSuspended(), limits.GetRequestsPerSecond(), limits.GetMaxRunningRuns(), limits.GetMaxQueuedRuns())
		return err
	})
	return w, err
}
