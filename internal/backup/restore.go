package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Loaded is called within a restore's transaction for each owner in turn, when its tables are loaded and up to date. Its error undoes the restore.
type Loaded func(ctx context.Context, owner string, db sqldb.DB) error

// Restore loads an archive into a deployment that has no rows, and migrates what it has loaded. If it fails, it has changed nothing.
func (d Deployment) Restore(ctx context.Context, from io.Reader, loaded Loaded) (Summary, error) {
	decoder, err := newDecoder(from)
	if err != nil {
		return Summary{}, err
	}
	var m manifest
	if decoder.fail(json.Unmarshal(decoder.sized(), &m)); decoder.err != nil {
		return Summary{}, decoder.err
	}
	r := &reader{Summary: Summary{Time: m.Time}, decoder: decoder}
	schemas := map[string]sqldb.Schema{}
	for _, schema := range d.Schemas {
		schemas[schema.Owner] = schema
		if !slices.ContainsFunc(m.Schemas, func(p part) bool { return p.Owner == schema.Owner }) {
			m.Schemas = append(m.Schemas, part{Owner: schema.Owner})
		}
	}
	for _, p := range m.Schemas {
		if schema, known := schemas[p.Owner]; !known {
			return Summary{}, tooNew("the archive", p.Owner, p.Version, 0)
		} else if p.Version > schema.Newest() {
			return Summary{}, tooNew("the archive", p.Owner, p.Version, schema.Newest())
		}
	}
	complete := false
	err = sqldb.Load(ctx, d.DB, func(tx *sqldb.Loader) error {
		versions, err := d.checkEmpty(ctx, tx)
		for i := 0; i < len(m.Schemas) && err == nil; i++ {
			p := m.Schemas[i]
			if err = r.tables(ctx, tx, schemas[p.Owner], p, versions[p.Owner].Applied); err == nil {
				err = loaded(ctx, p.Owner, tx)
			}
		}
		if err != nil {
			return err
		}
		if r.store, err = d.Blobs(ctx, tx); err != nil {
			return err
		}
		if err = r.blobs(ctx); err == nil {
			err = errors.Join(decoder.close(), ctx.Err())
		}
		complete = err == nil
		return err
	})
	// A commit that reported an error may have been made, so its blobs stay.
	return r.Summary, errors.Join(err, r.added.finish(ctx, r.store, !complete))
}

func (d Deployment) checkEmpty(ctx context.Context, db sqldb.Querier) (map[string]sqldb.Version, error) {
	versions, err := sqldb.Versions(ctx, db)
	if err != nil {
		return nil, err
	}
	for _, schema := range d.Schemas {
		version := versions[schema.Owner].Applied
		if version > schema.Newest() {
			return nil, tooNew("the database", schema.Owner, version, schema.Newest())
		}
		tables, err := schema.Tables(ctx, version)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			if _, err := sqldb.One(ctx, db, sqldb.Column[int64], `SELECT 1 FROM "`+table.Name+`" LIMIT 1`); err == nil {
				return nil, fmt.Errorf("the deployment is not empty: %s has rows; restore into a new database or data folder, before any server has started on it", table.Name)
			} else if !errors.Is(err, sqldb.ErrNoRows) {
				return nil, err
			}
		}
	}
	return versions, nil
}

// reader is one restore under way.
type reader struct {
	Summary
	blobLoad
	decoder *decoder
}

// tables makes an owner's tables as the archive's release had them, loads them, and runs the migrations since.
func (r *reader) tables(ctx context.Context, tx *sqldb.Loader, schema sqldb.Schema, p part, present int) error {
	tables, err := schema.Tables(ctx, p.Version)
	if err != nil {
		return err
	}
	if !slices.EqualFunc(tables, p.Tables, func(a, b sqldb.Table) bool { return a.Name == b.Name && slices.Equal(a.Columns, b.Columns) }) {
		return fmt.Errorf("the archive's %s tables are not those of version %d; restore it with the build that made it", p.Owner, p.Version)
	}
	if present > p.Version {
		if err := schema.Drop(ctx, tx, present); err != nil {
			return err
		}
	}
	if err := schema.MigrateTo(ctx, tx, p.Version); err != nil {
		return err
	}
	for _, table := range tables {
		// The archive has any rows that a migration has just added.
		if _, err := tx.Exec(ctx, `DELETE FROM "`+table.Name+`"`); err != nil {
			return err
		}
		count, err := tx.Insert(ctx, table, func() ([]any, error) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			return r.decoder.row(len(table.Columns))
		})
		if err != nil {
			return fmt.Errorf("restore %s: %w", table.Name, err)
		}
		r.Rows += count
	}
	return schema.Migrate(ctx, tx)
}
