package stores_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

func TestPgvector(t *testing.T) {
	t.Parallel()
	server := testenv.Postgres(t)
	database := func(t *testing.T) (site, *pgx.Conn) {
		s := site{kind: "postgres", address: server.NewDatabase(t), collection: "chunks"}
		admin := must(pgx.Connect(t.Context(), s.address))
		t.Cleanup(func() { _ = admin.Close(t.Context()) })
		return s, admin
	}

	t.Run("a small scope among many rows is found whole", func(t *testing.T) {
		s, admin := database(t)
		// Every plan but the HNSW scan needs a sort, and that scan gives up early.
		must(admin.Exec(t.Context(), "ALTER DATABASE "+admin.Config().Database+" SET enable_sort = off"))
		must(admin.Exec(t.Context(), "ALTER DATABASE "+admin.Config().Database+" SET hnsw.max_scan_tuples = 10"))
		store, crowd, few := s.open(t), scopeOf(8), scatter(2, 5, 8)
		crowd.Workspace = "other"
		check(t, store.Upsert(t.Context(), crowd, scatter(1, 2000, 8)))
		check(t, store.Upsert(t.Context(), scopeOf(8), few))
		expect(t, store, scopeOf(8), vectors.Query{Vector: few[0].Vector, Limit: 5}, few)
	})
	t.Run("long vectors get a halfvec index", func(t *testing.T) {
		s, admin := database(t)
		check(t, s.open(t).Upsert(t.Context(), scopeOf(3072), scatter(1, 1, 3072)))
		var index string
		check(t, admin.QueryRow(t.Context(), "SELECT indexdef FROM pg_indexes WHERE indexdef LIKE '%hnsw%'").Scan(&index))
		if !strings.Contains(index, "halfvec_cosine_ops") {
			t.Errorf("the index is %s", index)
		}
	})
	t.Run("a dropped table is made again", func(t *testing.T) {
		s, admin := database(t)
		store, points := s.open(t), scatter(1, 4, 4)
		check(t, store.Upsert(t.Context(), scopeOf(4), points))
		must(admin.Exec(t.Context(), "DROP TABLE chunks"))
		check(t, store.Upsert(t.Context(), scopeOf(4), points[2:]))
		expect(t, store, scopeOf(4), vectors.Query{Vector: points[0].Vector, Limit: 5}, points[2:])
	})
	t.Run("another program's table is refused", func(t *testing.T) {
		s, admin := database(t)
		must(admin.Exec(t.Context(), "CREATE TABLE chunks (id uuid, scope text)"))
		wantFault(t, s.open(t).Upsert(t.Context(), scopeOf(4), scatter(1, 1, 4)), remote.ReasonMismatch, "without the columns")
	})
	t.Run("a user who may not add the extension is told so", func(t *testing.T) {
		s, admin := database(t)
		must(admin.Exec(t.Context(), "CREATE ROLE app LOGIN; GRANT CREATE ON SCHEMA public TO app"))
		s.address = strings.Replace(s.address, "postgres@", "app@", 1)
		store, points := s.open(t), scatter(1, 1, 4)
		wantFault(t, store.Upsert(t.Context(), scopeOf(4), points), remote.ReasonRefused, "CREATE EXTENSION vector")
		must(admin.Exec(t.Context(), "CREATE EXTENSION vector"))
		check(t, store.Upsert(t.Context(), scopeOf(4), points))
	})
}
