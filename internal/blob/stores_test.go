package blob_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func wantOutage(t *testing.T, store blob.Store) {
	t.Helper()
	_, getErr := get(t, store, "w/a")
	for i, err := range []error{getErr, store.Put(t.Context(), "w/a", strings.NewReader("")), store.Delete(t.Context(), "w/a")} {
		if !fault.Unavailable(err) {
			t.Errorf("in an outage, call %d gave %v", i, err)
		}
	}
}

func TestDisk(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "blobs")
	conform(t, must(blob.NewDisk(dir)))

	abandoned, recent := filepath.Join(dir, ".incoming", "abandoned"), filepath.Join(dir, ".incoming", "recent")
	longAgo := time.Unix(1e9, 0)
	if err := errors.Join(os.WriteFile(abandoned, nil, 0o600), os.WriteFile(recent, nil, 0o600), os.Chtimes(abandoned, longAgo, longAgo)); err != nil {
		t.Fatal(err)
	}
	store := must(blob.NewDisk(dir))
	if left := must(os.ReadDir(filepath.Dir(recent))); len(left) != 1 || left[0].Name() != "recent" {
		t.Errorf("the unfinished uploads are %v", left)
	}

	if err := errors.Join(os.RemoveAll(dir), os.WriteFile(dir, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	wantOutage(t, store)
}

func TestSQLite(t *testing.T) {
	testSQL(t, must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))))
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	testSQL(t, must(sqldb.OpenPostgres(t.Context(), testenv.Postgres(t).NewDatabase(t))))
}

func testSQL(t *testing.T, db sqldb.DB) {
	store := must(blob.NewSQL(t.Context(), db))
	conform(t, store)

	put(t, store, "w/deleted", content(large))
	reader := must(store.Get(t.Context(), "w/deleted"))
	if err := store.Delete(t.Context(), "w/deleted"); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadAll(reader); !errors.Is(err, blob.ErrNotFound) {
		t.Errorf("reading a deleted blob gave %v", err)
	}

	// With their time up, later puts remove the replaced blobs, and even an upload that is under way.
	err := store.Put(t.Context(), "w/slow", atEnd(content(large), func() error {
		for range must(db.Exec(t.Context(), "UPDATE blob_strays SET expires_at = 0")) {
			put(t, store, "w/empty", nil)
		}
		return io.EOF
	}))
	if _, getErr := get(t, store, "w/slow"); err == nil || !errors.Is(getErr, blob.ErrNotFound) {
		t.Errorf("an upload that lost its chunks gave %v, and then %v", err, getErr)
	}
	if chunks := must(sqldb.One(t.Context(), db, sqldb.Column[int], "SELECT count(*) FROM blob_chunks")); chunks != 0 {
		t.Errorf("%d chunks are left", chunks)
	}

	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	wantOutage(t, store)
}

func TestS3(t *testing.T) {
	server := testenv.S3(t)
	none := filepath.Join(t.TempDir(), "none")
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": server.AccessKey, "AWS_SECRET_ACCESS_KEY": server.SecretKey, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": none, "AWS_SHARED_CREDENTIALS_FILE": none, "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "1",
	} {
		t.Setenv(name, value)
	}
	open := func(place string) (*blob.S3, error) {
		return blob.NewS3(t.Context(), "s3://"+place+"?region="+server.Region+"&endpoint="+server.Endpoint)
	}
	store := must(open(server.Bucket + "/one/"))
	conform(t, store)

	put(t, store, "w/a", []byte("under the prefix"))
	wantContent(t, must(open(server.Bucket)), "one/w/a", []byte("under the prefix"))
	if _, err := open("missing"); err == nil || !strings.Contains(err.Error(), `the bucket "missing"`) || fault.Unavailable(err) {
		t.Errorf("a missing bucket gave %v", err)
	}
	server.Stop()
	wantOutage(t, store)
}

func TestS3AddressesAreCheckedFirst(t *testing.T) {
	for _, address := range []string{"bucket", "https://bucket", "s3:///prefix", "s3://key:hunter2@bucket", "s3://bucket?secret=hunter2"} {
		if _, err := blob.NewS3(t.Context(), address); err == nil || !strings.Contains(err.Error(), "an S3 address") || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
