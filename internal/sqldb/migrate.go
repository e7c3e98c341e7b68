package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

// Migrate brings one owner's tables up to date from the files migrations/NNN_name.sql,
// which are written in the dialect. It refuses tables that a later release has migrated.
func Migrate(ctx context.Context, db DB, owner string, files fs.FS) error {
	err := db.exclusive(ctx, func(conn *sql.DB, d *dialect) error {
		migrations, err := readMigrations(files, d)
		if err != nil {
			return err
		}
		provider, err := goose.NewProvider(goose.Dialect(d.name), conn, nil, goose.WithGoMigrations(migrations...),
			goose.WithTableName(owner+"_migrations"), goose.WithDisableGlobalRegistry(true))
		if err != nil {
			return err
		}
		stored, newest, err := provider.GetVersions(ctx)
		switch {
		case err != nil || stored == newest:
		case stored > newest:
			err = fmt.Errorf("they are at version %d, and this release knows only %d; upgrade Headrace", stored, newest)
		default:
			_, err = provider.Up(ctx)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("migrate the %s tables: %w", owner, err)
	}
	return nil
}

func readMigrations(files fs.FS, d *dialect) ([]*goose.Migration, error) {
	names, err := fs.Glob(files, "migrations/*.sql")
	if err != nil {
		return nil, err
	}
	migrations := make([]*goose.Migration, len(names))
	for i, name := range names {
		version, err := goose.NumericComponent(name)
		if err != nil {
			return nil, err
		}
		script, err := fs.ReadFile(files, name)
		if err != nil {
			return nil, err
		}
		migrations[i] = goose.NewGoMigration(version, &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, d.replacer.Replace(string(script)))
			return err
		}}, nil)
	}
	return migrations, nil
}
