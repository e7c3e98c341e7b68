package sqldb

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// additiveMark, as the first line of a migration, says that the releases before it can go on using the tables.
const additiveMark = "-- additive"

// Schema is the tables of one owner. Files holds migrations/001_name.sql, 002_name.sql and so on, in the dialect.
type Schema struct {
	Owner string
	Files fs.FS
}

// Version is how far a database has followed a schema. It is zero before the first migration.
type Version struct {
	Applied int
	// Needed is how many migrations a release must know to use the tables.
	Needed int
}

// Migrate brings one owner's tables up to date, one process at a time. It accepts tables that a later
// release has migrated only if all that they gained since is additive.
func Migrate(ctx context.Context, db DB, owner string, files fs.FS) error {
	return Schema{owner, files}.Migrate(ctx, db)
}

// Migrate is the function of that name.
func (s Schema) Migrate(ctx context.Context, db DB) error { return s.MigrateTo(ctx, db, s.Newest()) }

// WithoutMigrations returns db, on which Migrate refuses tables that are behind and changes nothing.
func WithoutMigrations(db DB) DB { return unmigrated{db} }

type unmigrated struct{ DB }

func (unmigrated) migrates() bool { return false }

// Newest is the number of the schema's last migration.
func (s Schema) Newest() int { return len(s.names()) }

func (s Schema) names() []string {
	names, _ := fs.Glob(s.Files, "migrations/*.sql") // Only a malformed pattern fails.
	return names
}

// MigrateTo is Migrate as the release did it that knew this many migrations.
func (s Schema) MigrateTo(ctx context.Context, db DB, known int) error {
	versions, err := Versions(ctx, db)
	stored := versions[s.Owner]
	if err == nil && stored.Applied < known && !db.migrates() {
		return fmt.Errorf("the %s tables are at version %d, and this release needs %d; run 'headrace migrate' first", s.Owner, stored.Applied, known)
	}
	for err == nil && stored.Applied < known {
		err = db.Tx(ctx, func(tx Querier) (err error) {
			stored, err = s.step(ctx, tx, known)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("migrate the %s tables: %w", s.Owner, err)
	}
	if stored.Needed > known {
		return fmt.Errorf("the %s tables are at version %d, and this release knows only %d; upgrade Headrace", s.Owner, stored.Applied, known)
	}
	return nil
}

// step applies the next migration, unless another process has been first.
func (s Schema) step(ctx context.Context, tx Querier, known int) (Version, error) {
	if _, err := tx.Exec(ctx, lockSchema); err != nil {
		return Version{}, err
	}
	if _, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS schema_versions (owner {text} PRIMARY KEY, applied INTEGER NOT NULL, needed INTEGER NOT NULL)`); err != nil {
		return Version{}, err
	}
	versions, err := Versions(ctx, tx)
	v := versions[s.Owner]
	if err != nil || v.Applied >= known {
		return v, err
	}
	name := s.names()[v.Applied]
	v.Applied++
	if number, _, _ := strings.Cut(path.Base(name), "_"); strings.TrimLeft(number, "0") != fmt.Sprint(v.Applied) {
		return v, fmt.Errorf("%s stands where migration %d should", name, v.Applied)
	}
	script, err := fs.ReadFile(s.Files, name)
	if err != nil {
		return v, err
	}
	if first, _, _ := strings.Cut(string(script), "\n"); strings.TrimSpace(first) != additiveMark {
		v.Needed = v.Applied
	}
	if _, err := tx.Exec(ctx, string(script)); err != nil {
		return v, fmt.Errorf("%s: %w", path.Base(name), err)
	}
	_, err = tx.Exec(ctx, `INSERT INTO schema_versions (owner, applied, needed) VALUES ($1, $2, $3)
		ON CONFLICT (owner) DO UPDATE SET applied = excluded.applied, needed = excluded.needed`, s.Owner, v.Applied, v.Needed)
	return v, err
}

// Versions returns the version of each owner that has tables.
func Versions(ctx context.Context, q Querier) (map[string]Version, error) {
	versions := map[string]Version{}
	tables, err := All(ctx, q, Column[string], listTables)
	if err != nil || !slices.Contains(tables, "schema_versions") {
		return versions, err
	}
	return versions, q.Each(ctx, func(row Row) error {
		var owner string
		var v Version
		err := row.Scan(&owner, &v.Applied, &v.Needed)
		versions[owner] = v
		return err
	}, `SELECT owner, applied, needed FROM schema_versions`)
}
