package retrieval_test

import (
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/services/retrieval"
)

// world is the registry, the model gateway and the database of any number of replicas.
type world struct {
	registryv1.LookupServiceClient
	modelv1.ModelServiceClient

	db         sqldb.DB
	definition *flowv1.KnowledgeBase
	embedded   int
}

func onBoth(t *testing.T, test func(*testing.T, *world)) {
	run := func(t *testing.T, db sqldb.DB, err error) {
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		test(t, &world{db: db, definition: &flowv1.KnowledgeBase{EmbeddingModel: "m/small"}})
	}
	t.Run("sqlite", func(t *testing.T) {
		db, err := sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "db"))
		run(t, db, err)
	})
	t.Run("postgres", func(t *testing.T) {
		db, err := sqldb.OpenPostgres(t.Context(), testenv.Postgres(t).NewDatabase(t))
		run(t, db, err)
	})
}

func (w *world) GetKnowledgeBase(context.Context, *registryv1.GetKnowledgeBaseRequest, ...grpc.CallOption) (*flowv1.KnowledgeBase, error) {
	return w.definition, nil
}

// Embed knows cats, dogs and the rest. It fails on "outage", and refuses "unfit".
func (w *world) Embed(_ context.Context, req *modelv1.EmbedRequest, _ ...grpc.CallOption) (*modelv1.EmbedResponse, error) {
	reply := &modelv1.EmbedResponse{Model: req.GetModel()}
	for _, text := range req.GetTexts() {
		if strings.Contains(text, "outage") {
			return nil, fault.Refused("PROVIDER_DOWN", "down")
		} else if strings.Contains(text, "unfit") {
			return nil, fault.Invalid("TOO_LONG", "too long")
		}
		w.embedded++
		cats, dogs := strings.Count(text, "cat")+strings.Count(text, "kitten"), strings.Count(text, "dog")
		reply.Vectors = append(reply.Vectors, &modelv1.Vector{Values: []float32{float32(cats), float32(dogs), 0.1}})
	}
	return reply, nil
}

// Rerank gives a hundredth for each byte.
func (w *world) Rerank(_ context.Context, req *modelv1.RerankRequest, _ ...grpc.CallOption) (*modelv1.RerankResponse, error) {
	reply := &modelv1.RerankResponse{}
	for _, text := range req.GetTexts() {
		reply.Scores = append(reply.Scores, float32(len(text))/100)
	}
	return reply, nil
}

// client calls the knowledge base "kb" of one workspace on one replica.
type client struct {
	retrievalv1.RetrievalServiceClient

	t   *testing.T
	ctx context.Context
}

func (w *world) replica(t *testing.T) client {
	log := slog.New(slog.DiscardHandler)
	service, err := retrieval.New(t.Context(), retrieval.Config{Limits: limits.Default()}, retrieval.Deps{DB: w.db, Lookup: w, Models: w, Log: log})
	must(t, err)
	local := rpc.NewLocal(&rpc.Chain{Guard: rpc.ByService("cluster", nil), Log: log, Values: true})
	local.Register(service.Services()...)
	return client{RetrievalServiceClient: retrievalv1.NewRetrievalServiceClient(rpc.AsService(local, "executor", "cluster")), t: t}.in("one")
}

func (c client) in(workspace string) client {
	c.ctx = auth.With(c.t.Context(), auth.Principal{Workspace: workspace, Role: auth.Admin, Key: "k"})
	return c
}

// try ingests documents written as ID=TEXT or ID=TEXT=METADATA, and returns their statuses.
func (c client) try(documents ...string) (string, error) {
	req := &retrievalv1.IngestRequest{Name: "kb"}
	for _, document := range documents {
		parts := strings.Split(document+"=", "=")
		req.Documents = append(req.Documents, &retrievalv1.Source{Id: parts[0], Text: parts[1], MetadataJson: parts[2]})
	}
	reply, err := c.Ingest(c.ctx, req)
	var statuses []string
	for _, result := range reply.GetResults() {
		statuses = append(statuses, result.GetStatus())
	}
	return strings.Join(statuses, " "), fault.Relay(err)
}

func (c client) ingests(want string, documents ...string) {
	c.t.Helper()
	if got, err := c.try(documents...); err != nil || want != "" && got != want {
		c.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

type search = retrievalv1.SearchRequest

// finds compares the ids found, or the reason of the failure.
func (c client) finds(want string, req *search) {
	c.t.Helper()
	req.Name = "kb"
	reply, err := c.Search(c.ctx, req)
	var ids []string
	for _, result := range reply.GetResults() {
		if ids = append(ids, result.GetDocumentId()); result.GetScore() < 0 || result.GetScore() > 1 {
			c.t.Errorf("a score is off the scale: %v", result)
		}
	}
	if got := strings.Join(ids, " ") + fault.Reason(fault.Relay(err)); got != want || err != nil && want == "" {
		c.t.Errorf("%v: got %q, %v; want %q", req, got, err, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
