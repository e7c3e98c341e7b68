package backup_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/headrace-dev/headrace/internal/backup"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

const firstLine = "headrace-backup 1\n"

// The fuzzer changes what an archive holds, and the checksums are then made anew, so that it reaches what lies behind them.
func FuzzRestore(f *testing.F) {
	inSQL := func(ctx context.Context, db sqldb.DB) (blob.Store, error) { return blob.NewSQL(ctx, db) }
	source := backup.Deployment{DB: must(sqldb.OpenSQLite(f.Context(), filepath.Join(f.TempDir(), "db"))), Schemas: release(1), Blobs: inSQL}
	defer source.DB.Close()
	must(0, source.Schemas[0].Migrate(f.Context(), source.DB))
	must(0, must(inSQL(f.Context(), source.DB)).Put(f.Context(), "w/a", strings.NewReader("content")))
	must(source.DB.Exec(f.Context(), `INSERT INTO items VALUES ('é', -7, NULL, TRUE, 0.5, ?, 'w/a')`, []byte("data")))
	var seed bytes.Buffer
	must(source.Backup(f.Context(), &seed, false))
	plain := must(io.ReadAll(s2.NewReader(bytes.NewReader(seed.Bytes()[len(firstLine):]))))
	plain = plain[:len(plain)-sha256.Size]
	f.Add(plain, uint8(3))
	// A negative version, in a manifest that is one byte longer for it.
	f.Add(append([]byte{plain[0] + 1}, bytes.Replace(plain[1:], []byte(`"version":1,`), []byte(`"version":-1,`), 1)...), uint8(0))

	f.Fuzz(func(t *testing.T, content []byte, piece uint8) {
		fuzzing.Bounded(t, len(content))
		sum, archive := sha256.Sum256(content), bytes.NewBufferString(firstLine)
		packer := s2.NewWriter(archive, s2.WriterConcurrency(1), s2.WriterBlockSize(4<<10))
		must(packer.Write(slices.Concat(content, sum[:])))
		must(0, packer.Close())
		target := open(t, must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))), inSQL)
		_, err := target.Restore(t.Context(), fuzzing.Pieces(archive.Bytes(), piece), func(context.Context, string, sqldb.DB) error { return nil })
		if versions := must(sqldb.Versions(t.Context(), target.DB)); err != nil && (len(versions) > 0 || bytes.Equal(content, plain)) {
			t.Fatalf("%v, and the tables %v remain", err, versions)
		} else if err == nil && versions["test"].Applied != 1 {
			t.Fatalf("a restore left the tables at %v", versions)
		}
	})
}
