package stores_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv/vectorstores"
	"github.com/headrace-dev/headrace/services/retrieval"
)

func TestTheServersQdrantIsTheDefault(t *testing.T) {
	t.Parallel()
	db := must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "retrieval.db")))
	t.Cleanup(func() { _ = db.Close() })
	deps := retrieval.Deps{DB: db, Lookup: registry{}, Models: wordModel{}, Log: slog.New(slog.DiscardHandler)}
	serve := func(url string) retrievalv1.RetrievalServiceServer {
		service := must(retrieval.New(t.Context(), retrieval.Config{Limits: limits.Default(), QdrantURL: url, QdrantAPIKey: vectorstores.Key + "\n"}, deps))
		t.Cleanup(func() { check(t, service.Close()) })
		return service.Services()[0].Impl.(retrievalv1.RetrievalServiceServer)
	}
	qdrant := vectorstores.Qdrant(t)
	without, with := serve(""), serve(qdrant.URL)
	acme, other := auth.With(t.Context(), auth.Principal{Workspace: "acme"}), auth.With(t.Context(), auth.Principal{Workspace: "other"})
	must(without.Ingest(acme, &retrievalv1.IngestRequest{Name: "old", Documents: []*retrievalv1.Source{{Id: "a", Text: "Old leave."}}}))
	must(with.Ingest(acme, &retrievalv1.IngestRequest{Name: "new", Documents: []*retrievalv1.Source{{Id: "a", Text: "New leave."}}}))
	must(with.Ingest(other, &retrievalv1.IngestRequest{Name: "new", Documents: []*retrievalv1.Source{{Id: "a", Text: "Other leave."}}}))

	finds := func(ctx context.Context, name, want string) {
		t.Helper()
		got := ""
		for _, result := range must(with.Search(ctx, &retrievalv1.SearchRequest{Name: name, Query: "leave", Mode: "vector"})).GetResults() {
			got += result.GetText()
		}
		if got != want {
			t.Errorf("a search of %s gave %q, want %q", name, got, want)
		}
	}
	finds(acme, "new", "New leave.")
	finds(other, "new", "Other leave.")
	if _, err := without.Search(acme, &retrievalv1.SearchRequest{Name: "new", Query: "leave", Mode: "vector"}); fault.Reason(err) != "VECTOR_STORE_MISMATCH" {
		t.Errorf("a server without the store answered %v", err)
	}
	qdrant.Wipe()
	finds(acme, "new", "")
	finds(acme, "old", "Old leave.")

	if _, err := retrieval.New(t.Context(), retrieval.Config{QdrantURL: "qdrant:6334"}, deps); err == nil || !strings.Contains(err.Error(), "--qdrant-url") {
		t.Errorf("an address without a scheme gave %v", err)
	}
}
