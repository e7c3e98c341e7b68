package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

// Deployment is the stores to back up or to restore.
type Deployment struct {
	DB sqldb.DB
	// Schemas are those that this release knows, without the blob store's own.
	Schemas []sqldb.Schema
	// Blobs opens the blob store, in the database that it is given if that is where blobs are kept.
	Blobs func(context.Context, sqldb.DB) (blob.Store, error)
}

// Backup writes the deployment as it is now, while others go on changing it. It changes nothing itself, and does not migrate.
// A blob that a row names and the store lacks is an error, unless skipMissing is set.
func (d Deployment) Backup(ctx context.Context, to io.Writer, skipMissing bool) (Summary, error) {
	w := &writer{skipMissing: skipMissing}
	w.blobs = sync.OnceValues(func() (blob.Store, error) { return d.Blobs(ctx, sqldb.WithoutMigrations(d.DB)) })
	err := d.DB.Snapshot(ctx, func(snapshot sqldb.Querier) error {
		w.snapshot, w.Time = snapshot, time.Now().UTC().Truncate(time.Second)
		parts, err := d.describe(ctx, snapshot)
		if err != nil {
			return err
		}
		if w.encoder, err = newEncoder(to); err != nil {
			return err
		}
		return w.archive(ctx, parts)
	})
	return w.Summary, err
}

func (d Deployment) describe(ctx context.Context, db sqldb.Querier) (parts []part, err error) {
	versions, err := sqldb.Versions(ctx, db)
	if err != nil {
		return nil, err
	}
	delete(versions, blob.Schema().Owner)
	if len(versions) == 0 {
		return nil, errors.New("the database has no tables of Headrace; check --database-url or --data-dir")
	}
	for _, schema := range d.Schemas {
		p := part{Owner: schema.Owner, Version: versions[schema.Owner].Applied}
		if p.Version > schema.Newest() {
			return nil, tooNew("the database", p.Owner, p.Version, schema.Newest())
		}
		if p.Tables, err = schema.Tables(ctx, p.Version); err != nil {
			return nil, err
		}
		parts = append(parts, p)
		delete(versions, schema.Owner)
	}
	for owner, version := range versions {
		return nil, tooNew("the database", owner, version.Applied, 0)
	}
	return parts, nil
}

// writer is one backup under way.
type writer struct {
	Summary
	encoder     *encoder
	snapshot    sqldb.Querier
	blobs       func() (blob.Store, error)
	skipMissing bool
}

func (w *writer) archive(ctx context.Context, parts []part) error {
	encoded, err := json.Marshal(manifest{w.Time, parts})
	if err == nil {
		err = w.encoder.sized(encoded)
	}
	if err != nil {
		return err
	}
	for _, write := range []func(context.Context, sqldb.Table) error{w.rows, w.blobsOf} {
		for _, p := range parts {
			for _, table := range p.Tables {
				if err := write(ctx, table); err != nil {
					return fmt.Errorf("back up %s: %w", table.Name, err)
				}
			}
		}
	}
	_ = w.encoder.buffer.WriteByte(end) // close reports its error.
	return w.encoder.close()
}

func (w *writer) rows(ctx context.Context, table sqldb.Table) error {
	values, into := make([]any, len(table.Columns)), make([]any, len(table.Columns))
	for i := range values {
		into[i] = &values[i]
	}
	err := w.snapshot.Each(ctx, func(row sqldb.Row) error {
		if err := errors.Join(ctx.Err(), row.Scan(into...)); err != nil {
			return err
		}
		w.Rows++
		return w.encoder.row(table.Columns, values)
	}, table.Select())
	if err != nil {
		return err
	}
	return w.encoder.buffer.WriteByte(end)
}

// blobsOf relies on the rule that a blob is stored before the row that names it, and is not deleted while a snapshot is open.
func (w *writer) blobsOf(ctx context.Context, table sqldb.Table) error {
	if !slices.ContainsFunc(table.Columns, func(c sqldb.TableColumn) bool { return c.Name == blobColumn }) {
		return nil
	}
	return w.snapshot.Each(ctx, func(row sqldb.Row) error {
		key, err := sqldb.Column[string](row)
		if err = errors.Join(ctx.Err(), err); err != nil {
			return err
		}
		return w.blob(ctx, key)
	}, `SELECT `+blobColumn+` FROM "`+table.Name+`" WHERE `+blobColumn+` IS NOT NULL`)
}

func (w *writer) blob(ctx context.Context, key string) error {
	store, err := w.blobs()
	if err != nil {
		return fmt.Errorf("open the blob store, which needs the servers' --blob-url if they have one: %w", err)
	}
	content, err := store.Get(ctx, key)
	switch missing := errors.Is(err, blob.ErrNotFound); {
	case missing && w.skipMissing:
		w.MissingBlobs++
		return nil
	case missing:
		return fmt.Errorf("the blob store lacks %s; give the servers' --blob-url, or --skip-missing if it is lost", key)
	case err != nil:
		return err
	}
	defer content.Close()
	size, err := w.encoder.blob(key, content)
	w.Blobs, w.BlobBytes = w.Blobs+1, w.BlobBytes+size
	return err
}
