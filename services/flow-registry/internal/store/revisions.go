package store

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

const (
	columns = `SELECT r.kind, r.name, r.revision, r.description, r.author, r.create_time, d.generation,
		(SELECT COALESCE(string_agg(a.alias, ' '), '') FROM registry_aliases a
			WHERE a.workspace = r.workspace AND a.kind = r.kind AND a.name = r.name AND a.revision = r.revision)`
	ofKind = ` FROM registry_definitions d JOIN registry_revisions r ON r.workspace = d.workspace AND r.kind = d.kind AND r.name = d.name
		WHERE d.workspace = $1 AND d.kind = $2`
	withSource    = columns + `, r.source` + ofKind
	withoutSource = columns + `, ''` + ofKind
)

func scanDefinition(row sqldb.Row) (*registryv1.Definition, error) {
	d := &registryv1.Definition{}
	var created, generation int64
	var aliases string
	err := row.Scan(&d.Kind, &d.Name, &d.Revision, &d.Description, &d.Author, &created, &generation, &aliases, &d.Source)
	d.CreateTime, d.Etag, d.Aliases = timestamp(created), etag(generation), strings.Fields(aliases)
	slices.Sort(d.Aliases)
	return d, err
}

func timestamp(micros int64) *timestamppb.Timestamp { return timestamppb.New(time.UnixMicro(micros)) }
func etag(generation int64) string                  { return strconv.FormatInt(generation, 10) }

// storable reports whether text may reach the database. YAML can spell a NUL, which PostgreSQL refuses.
func storable(text string) bool { return !strings.ContainsRune(text, 0) }

// splitSelector reads what follows the @ of a reference.
func splitSelector(selector string) (revision int64, alias string) {
	if n, err := strconv.ParseUint(selector, 10, 31); err == nil && n > 0 {
		return int64(n), ""
	}
	return 0, selector
}

// Revision returns, with its source, the revision that a number or an alias selects; the current one for "".
func (v *View) Revision(ctx context.Context, kind, name, selector string) (*registryv1.Definition, error) {
	const named = withSource + ` AND d.name = $3 AND r.revision = `
	switch revision, alias := splitSelector(selector); {
	case !storable(kind + name + selector):
		return nil, ErrNotFound
	case revision != 0:
		return sqldb.One(ctx, v.q, scanDefinition, named+`$4`, v.workspace, kind, name, revision)
	case alias != "":
		return sqldb.One(ctx, v.q, scanDefinition,
			named+`(SELECT revision FROM registry_aliases WHERE workspace = $1 AND kind = $2 AND name = $3 AND alias = $4)`, v.workspace, kind, name, alias)
	default:
		return sqldb.One(ctx, v.q, scanDefinition, named+`d.revision`, v.workspace, kind, name)
	}
}

// Definitions lists current revisions by name, without their sources.
func (v *View) Definitions(ctx context.Context, kind, after string, limit int) ([]*registryv1.Definition, error) {
	return sqldb.All(ctx, v.q, scanDefinition, withoutSource+` AND d.name > $3 AND r.revision = d.revision ORDER BY d.name LIMIT $4`,
		v.workspace, kind, after, limit)
}

// Revisions lists the revisions below a number, newest first, without their sources.
func (v *View) Revisions(ctx context.Context, kind, name string, below, limit int) ([]*registryv1.Definition, error) {
	return sqldb.All(ctx, v.q, scanDefinition, withoutSource+` AND d.name = $3 AND r.revision < $4 ORDER BY r.revision DESC LIMIT $5`,
		v.workspace, kind, name, below, limit)
}

// Names lists the names of one kind.
func (v *View) Names(ctx context.Context, kind string, limit int) ([]string, error) {
	return sqldb.All(ctx, v.q, sqldb.Column[string], `SELECT d.name`+ofKind+` AND r.revision = d.revision ORDER BY d.name LIMIT $3`, v.workspace, kind, limit)
}

// AddRevision makes d, of which the caller sets the kind, name, source, description and author, the current revision. It fills in the rest.
func (tx *Tx) AddRevision(ctx context.Context, d *registryv1.Definition, uses []Use) error {
	last, err := sqldb.One(ctx, tx.q, sqldb.Column[int32],
		`SELECT revision FROM registry_definitions WHERE workspace = $1 AND kind = $2 AND name = $3`, tx.workspace, d.Kind, d.Name)
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	now := time.Now().UnixMicro()
	d.Revision, d.CreateTime, d.Etag = last+1, timestamp(now), etag(tx.generation+1)
	d.Description = strings.ReplaceAll(d.Description, "\x00", "")
	tx.change(`INSERT INTO registry_definitions (workspace, kind, name, revision, generation) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, kind, name) DO UPDATE SET revision = excluded.revision, generation = excluded.generation`,
		d.Kind, d.Name, d.Revision, tx.generation+1)
	tx.change(`INSERT INTO registry_revisions (workspace, kind, name, revision, author, create_time, description, source, author_role)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)`,
		d.Kind, d.Name, d.Revision, d.Author, now, d.Description, d.Source, auth.From(ctx).Role)
	tx.addUses(d, uses)
	return nil
}

// SetAlias points an alias at d's revision, and brings d up to date.
func (tx *Tx) SetAlias(d *registryv1.Definition, alias string) {
	tx.change(`INSERT INTO registry_aliases (workspace, kind, name, alias, revision) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (workspace, kind, name, alias) DO UPDATE SET revision = excluded.revision`, d.Kind, d.Name, alias, d.Revision)
	d.Aliases = append(d.Aliases, alias)
	slices.Sort(d.Aliases)
	tx.touch(d)
}

// RemoveAlias removes an alias of d's definition, whichever revision it points at, and brings d up to date.
func (tx *Tx) RemoveAlias(d *registryv1.Definition, alias string) {
	tx.change(`DELETE FROM registry_aliases WHERE workspace = $1 AND kind = $2 AND name = $3 AND alias = $4`, d.Kind, d.Name, alias)
	d.Aliases = slices.DeleteFunc(d.Aliases, func(other string) bool { return other == alias })
	tx.touch(d)
}

func (tx *Tx) touch(d *registryv1.Definition) {
	tx.change(`UPDATE registry_definitions SET generation = $4 WHERE workspace = $1 AND kind = $2 AND name = $3`, d.Kind, d.Name, tx.generation+1)
	d.Etag = etag(tx.generation + 1)
}

// Delete removes a definition's revisions and aliases.
func (tx *Tx) Delete(kind, name string) {
	for _, table := range []string{"registry_revisions", "registry_aliases", "registry_uses"} {
		tx.change(`DELETE FROM `+table+` WHERE workspace = $1 AND kind = $2 AND name = $3`, kind, name)
	}
}
