package store

import (
	"context"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Use is a reference from one definition to another.
type Use struct {
	Kind, Name string
	// Selector is a revision number, an alias, or "" for the current revision.
	Selector string
}

// User is a revision that refers to another definition.
type User struct {
	Kind, Name string
	Revision   int32
}

func (tx *Tx) addUses(d *registryv1.Definition, uses []Use) {
	seen := map[Use]bool{}
	for _, use := range uses {
		if seen[use] || !storable(use.Name+use.Selector) {
			continue
		}
		seen[use] = true
		revision, alias := splitSelector(use.Selector)
		tx.change(`INSERT INTO registry_uses (workspace, kind, name, revision, used_kind, used_name, used_revision, used_alias) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			d.Kind, d.Name, d.Revision, use.Kind, use.Name, revision, alias)
	}
}

// Users lists the live revisions of other definitions that use this one; with an alias, those that use it
// by that alias. A revision is live if it is current or has an alias, or if a live one names it by number.
func (v *View) Users(ctx context.Context, kind, name, alias string, limit int) ([]User, error) {
	return sqldb.All(ctx, v.q, func(row sqldb.Row) (u User, err error) {
		err = row.Scan(&u.Kind, &u.Name, &u.Revision)
		return u, err
	}, `WITH RECURSIVE live (kind, name, revision) AS (
			SELECT kind, name, revision FROM (
				SELECT kind, name, revision FROM registry_definitions WHERE workspace = $1
				UNION SELECT kind, name, revision FROM registry_aliases WHERE workspace = $1
			) AS named WHERE NOT (kind = $2 AND name = $3)
			UNION
			SELECT u.used_kind, u.used_name, u.used_revision FROM live l
			JOIN registry_uses u ON u.workspace = $1 AND u.kind = l.kind AND u.name = l.name AND u.revision = l.revision
			WHERE u.used_revision > 0 AND NOT (u.used_kind = $2 AND u.used_name = $3)
		)
		SELECT DISTINCT l.kind, l.name, l.revision FROM live l
		JOIN registry_uses u ON u.workspace = $1 AND u.kind = l.kind AND u.name = l.name AND u.revision = l.revision
		WHERE u.used_kind = $2 AND u.used_name = $3 AND (u.used_alias = $4 OR $4 = '')
		ORDER BY l.kind, l.name, l.revision LIMIT $5`, v.workspace, kind, name, alias, limit)
}
