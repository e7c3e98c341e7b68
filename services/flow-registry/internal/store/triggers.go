package store

import (
	"context"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// TriggerOwners lists all workspaces that have a trigger.
func (s *Store) TriggerOwners(ctx context.Context) ([]*registryv1.TriggerOwner, error) {
	return sqldb.All(ctx, s.db, func(row sqldb.Row) (*registryv1.TriggerOwner, error) {
		owner := &registryv1.TriggerOwner{}
		return owner, row.Scan(&owner.Workspace, &owner.Generation, &owner.Suspended)
	}, `SELECT workspace, generation, suspended FROM registry_workspaces w
		WHERE (SELECT name FROM registry_revisions WHERE workspace = w.workspace AND kind = 'trigger' LIMIT 1) IS NOT NULL`)
}

// Sources is Definitions with their sources.
func (v *View) Sources(ctx context.Context, kind, after string, limit int) ([]*registryv1.Definition, error) {
	return sqldb.All(ctx, v.q, scanDefinition, withSource+` AND d.name > $3 AND r.revision = d.revision ORDER BY d.name LIMIT $4`,
		v.workspace, kind, after, limit)
}
