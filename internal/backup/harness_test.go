package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/headrace-dev/headrace/internal/backup"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
)

var scripts = []string{
	`CREATE TABLE items (name {text} PRIMARY KEY, n BIGINT, small INTEGER, flag BOOLEAN, share DOUBLE PRECISION, data BYTEA, blob_key {text});
	CREATE TABLE settings (name {text} PRIMARY KEY); CREATE TABLE doomed (n BIGINT);`,
	`ALTER TABLE items ADD COLUMN note TEXT; UPDATE items SET note = 'of ' || name; DROP TABLE doomed;`,
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// release is the schemas of a release that knows this many migrations.
func release(known int) []sqldb.Schema {
	files := fstest.MapFS{}
	for i, script := range scripts[:known] {
		files[fmt.Sprintf("migrations/%03d_test.sql", i+1)] = &fstest.MapFile{Data: []byte(script)}
	}
	return []sqldb.Schema{{Owner: "test", Files: files}}
}

type stores struct {
	backup.Deployment
	t *testing.T
}

// eachKind runs test with makers of empty stores: SQLite with a folder, and PostgreSQL with blobs in SQL.
func eachKind(t *testing.T, test func(t *testing.T, empty func() stores)) {
	t.Run("sqlite", func(t *testing.T) { test(t, func() stores { return embedded(t) }) })
	t.Run("postgres", func(t *testing.T) {
		server := testenv.Postgres(t)
		test(t, func() stores {
			return open(t, must(sqldb.OpenPostgres(t.Context(), server.NewDatabase(t))), func(ctx context.Context, db sqldb.DB) (blob.Store, error) { return blob.NewSQL(ctx, db) })
		})
	})
}

func embedded(t *testing.T) stores {
	dir := t.TempDir()
	return open(t, must(sqldb.OpenSQLite(t.Context(), filepath.Join(dir, "db"))), func(context.Context, sqldb.DB) (blob.Store, error) { return blob.NewDisk(dir) })
}

func open(t *testing.T, db sqldb.DB, blobs func(context.Context, sqldb.DB) (blob.Store, error)) stores {
	t.Cleanup(func() { _ = db.Close() })
	return stores{backup.Deployment{DB: db, Schemas: release(1), Blobs: blobs}, t}
}

func (s stores) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s stores) store() blob.Store { return must(s.Blobs(s.t.Context(), s.DB)) }

func (s stores) filled() stores {
	ctx, noise := s.t.Context(), make([]byte, 3<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	s.check(s.Schemas[0].Migrate(ctx, s.DB))
	s.check(errors.Join(s.store().Put(ctx, "w/empty", strings.NewReader("")), s.store().Put(ctx, "w/large", bytes.NewReader(noise))))
	for _, row := range [][]any{
		{"", 0, 0, false, 0.0, []byte{}, "w/empty"},
		{"007", int64(-1) << 63, 1<<31 - 1, true, 0.1, []byte("12"), "w/large"},
		{"é\n\t\\N'\"😀", int64(1)<<53 + 1, -1, true, 2.0, noise[:300<<10], nil},
		{"nulls", nil, nil, nil, nil, nil, nil},
	} {
		must(s.DB.Exec(ctx, `INSERT INTO items VALUES (`+sqldb.Placeholders(len(row))+`)`, row...))
	}
	return s
}

// content reads the stores as a service would, and not through an archive.
func (s stores) content() string {
	ctx := s.t.Context()
	rows := must(sqldb.All(ctx, s.DB, func(row sqldb.Row) (string, error) {
		var name, key string
		var n, small int64
		var flag, noNumber, noData bool
		var share float64
		var data []byte
		err := row.Scan(&name, &n, &small, &flag, &share, &data, &key, &noNumber, &noData)
		return fmt.Sprintln(name, n, small, flag, share, string(data), key, noNumber, noData), err
	}, `SELECT name, coalesce(n, 9), coalesce(small, 9), coalesce(flag, FALSE), coalesce(share, 9), data, coalesce(blob_key, '-'), n IS NULL, data IS NULL FROM items ORDER BY name`))
	for _, key := range []string{"w/empty", "w/large"} {
		content := must(s.store().Get(ctx, key))
		rows = append(rows, string(must(io.ReadAll(content))))
		s.check(content.Close())
	}
	return strings.Join(rows, "|")
}

func (s stores) archive() []byte {
	var archive bytes.Buffer
	must(s.Backup(s.t.Context(), &archive, false))
	return archive.Bytes()
}

func (s stores) restore(archive []byte) error {
	_, err := s.Restore(s.t.Context(), bytes.NewReader(archive), func(context.Context, string, sqldb.DB) error { return nil })
	return err
}

func (s stores) refuses(archive []byte, words string) {
	s.t.Helper()
	if err := s.restore(archive); err == nil || !strings.Contains(err.Error(), words) {
		s.t.Errorf("got %v, want %q", err, words)
	}
}
