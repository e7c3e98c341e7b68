package stores_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/services/retrieval"
	"github.com/headrace-dev/headrace/services/retrieval/internal/embedded"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// registry defines every knowledge base as lying at one site, or in the embedded store if that is zero.
type registry struct {
	registryv1.LookupServiceClient

	site site
}

func (r registry) GetKnowledgeBase(context.Context, *registryv1.GetKnowledgeBaseRequest, ...grpc.CallOption) (*flowv1.KnowledgeBase, error) {
	definition := &flowv1.KnowledgeBase{EmbeddingModel: "local/words"}
	if r.site != (site{}) {
		definition.Store = &flowv1.VectorStore{Connection: "search", Collection: r.site.collection}
	}
	return definition, nil
}

func (r registry) OpenConnection(context.Context, *registryv1.OpenConnectionRequest, ...grpc.CallOption) (*registryv1.OpenConnectionResponse, error) {
	return &registryv1.OpenConnectionResponse{Connection: &flowv1.Connection{Type: r.site.kind, BaseUrl: r.site.address}, Secret: r.site.secret}, nil
}

var topics = []string{"leave", "salary", "travel", "laptop"}

// wordModel embeds a text as how often it has each of the topics.
type wordModel struct{ modelv1.ModelServiceClient }

func (wordModel) Embed(_ context.Context, req *modelv1.EmbedRequest, _ ...grpc.CallOption) (*modelv1.EmbedResponse, error) {
	reply := &modelv1.EmbedResponse{Model: req.GetModel()}
	for _, text := range req.GetTexts() {
		vector := &modelv1.Vector{}
		for _, topic := range topics {
			vector.Values = append(vector.Values, 0.1+float32(strings.Count(text, topic)))
		}
		reply.Vectors = append(reply.Vectors, vector)
	}
	return reply, nil
}

func TestServiceOnEachStore(t *testing.T) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { documentsComeAndGo(t, site{}) })
	for name, start := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			documentsComeAndGo(t, start(t)(t, len(topics)))
		})
	}
}

func documentsComeAndGo(t *testing.T, s site) {
	db := must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "retrieval.db")))
	t.Cleanup(func() { _ = db.Close() })
	deps := retrieval.Deps{DB: db, Lookup: registry{site: s}, Models: wordModel{}, Log: slog.New(slog.NewTextHandler(t.Output(), nil))}
	var store vectors.Store = must(embedded.Open(t.Context(), db))
	if s != (site{}) {
		deps.Egress, store = s.outside(t).Egress, s.open(t)
	}
	service := must(retrieval.New(t.Context(), retrieval.Config{Limits: limits.Default()}, deps))
	t.Cleanup(func() { check(t, service.Close()) })
	api := service.Services()[0].Impl.(retrievalv1.RetrievalServiceServer)

	acme, other := auth.With(t.Context(), auth.Principal{Workspace: "acme"}), auth.With(t.Context(), auth.Principal{Workspace: "other"})
	ingest := func(ctx context.Context, id, text, metadata string) {
		t.Helper()
		reply, err := api.Ingest(ctx, &retrievalv1.IngestRequest{Name: "handbook", Documents: []*retrievalv1.Source{{Id: id, Text: text, MetadataJson: metadata}}})
		if err != nil || reply.GetProgress().GetStored() != 1 {
			t.Fatalf("ingesting %s gave %v, %v", id, reply, err)
		}
	}
	finds := func(ctx context.Context, topK int32, filter string, want ...string) {
		t.Helper()
		for _, mode := range []string{"vector", "hybrid"} {
			reply, err := api.Search(ctx, &retrievalv1.SearchRequest{Name: "handbook", Query: "leave", Mode: mode, TopK: &topK, FilterJson: filter})
			var got []string
			for _, result := range reply.GetResults() {
				got = append(got, result.GetText())
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("a %s search gave %q, %v; want %q", mode, got, err, want)
			}
		}
	}

	ingest(acme, "leave", "Paid leave is 25 days.", `{"owner": 9007199254740992}`)
	scope := scopeOf(len(topics))
	scope.KnowledgeBase = must(sqldb.One(t.Context(), db, sqldb.Column[string], `SELECT id FROM retrieval_bases`))
	// The service hides points that it no longer knows, so only the store can say that they are gone.
	holds := func(want int) {
		t.Helper()
		if got, err := store.Search(t.Context(), scope, vectors.Query{Vector: []float32{1, 0, 0, 0}, Limit: 10}); err != nil || len(got) != want {
			t.Errorf("the store holds %v, %v; want %d points", got, err, want)
		}
	}
	ingest(acme, "travel", "Book travel early.", `{"owner": 9007199254740993}`)
	ingest(other, "leave", "Our leave is unlimited.", `{"owner": 9007199254740993}`)
	finds(acme, 5, "", "Paid leave is 25 days.", "Book travel early.")
	finds(acme, 1, `{"owner": 9007199254740993}`, "Book travel early.")

	ingest(acme, "leave", "Paid leave is 30 days.", "{}")
	finds(acme, 5, "", "Paid leave is 30 days.", "Book travel early.")
	finds(acme, 5, `{"owner": 9007199254740992}`)
	holds(2)

	must(api.DeleteDocument(acme, &retrievalv1.DeleteDocumentRequest{Name: "handbook", Id: "leave"}))
	finds(acme, 5, "", "Book travel early.")
	holds(1)

	must(api.DeleteKnowledgeBase(acme, &retrievalv1.DeleteKnowledgeBaseRequest{Name: "handbook"}))
	holds(0)
	finds(other, 5, "", "Our leave is unlimited.")
}
