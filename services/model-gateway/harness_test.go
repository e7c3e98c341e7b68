package modelgateway_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/grpc"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
	modelgateway "github.com/headrace-dev/headrace/services/model-gateway"
)

// setup is a gateway's surroundings.
type setup struct {
	env          map[string]string
	defaultModel string
	connections  connections
	allow        []string
	replyBytes   int
	tries        int
	prices       string
	named        map[string][]string
	databaseURL  string
	// service is who calls; the executor if empty.
	service string
}

// environment makes the server at baseURL the default model's.
func environment(baseURL string) setup {
	return setup{env: map[string]string{"OPENAI_BASE_URL": baseURL, "OPENAI_API_KEY": scripted.APIKey}, defaultModel: "openai/small"}
}

// start returns a client whose calls pass through the interceptors, as the executor's do.
func (s setup) start(t testing.TB) modelv1.ModelServiceClient {
	t.Helper()
	return modelv1.NewModelServiceClient(s.connect(t))
}

func (s setup) connect(t testing.TB) grpc.ClientConnInterface {
	t.Helper()
	db, err := s.database(t)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	guard, err := egress.New(s.allow)
	if err != nil {
		t.Fatal(err)
	}
	lim := limits.Default()
	if s.replyBytes > 0 {
		lim.ReplyBytes = s.replyBytes
	}
	log := slog.New(slog.DiscardHandler)
	service, err := modelgateway.New(t.Context(),
		modelgateway.Config{DefaultModel: s.defaultModel, Tries: s.tries, Prices: []byte(s.prices), Getenv: func(name string) string { return s.env[name] }, Limits: lim},
		modelgateway.Deps{DB: db, Lookup: fakeRegistry{held: s.connections, named: s.named}, Egress: guard, Log: log})
	must(t, err)
	t.Cleanup(func() { must(t, service.Close()) })
	local := rpc.NewLocal(&rpc.Chain{Guard: rpc.ByService("cluster", admin), Log: log})
	local.Register(service.Services()...)
	return rpc.AsService(local, cmp.Or(s.service, "executor"), "cluster")
}

func (s setup) database(t testing.TB) (sqldb.DB, error) {
	if s.databaseURL != "" {
		return sqldb.OpenPostgres(t.Context(), s.databaseURL)
	}
	return sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "models.db"))
}

// admin takes any secret for the admin key of that name.
func admin(_ context.Context, secret string) (auth.Principal, error) {
	return auth.Principal{Workspace: auth.DefaultWorkspace, Role: auth.Admin, Key: secret}, nil
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connections are by "WORKSPACE/REF".
type connections map[string]*registryv1.OpenConnectionResponse

func held(kind, baseURL, secret string) *registryv1.OpenConnectionResponse {
	return &registryv1.OpenConnectionResponse{Connection: &flowv1.Connection{Type: kind, BaseUrl: baseURL}, Secret: secret}
}

type fakeRegistry struct {
	registryv1.LookupServiceClient

	held  connections
	named map[string][]string
}

func (r fakeRegistry) GetModel(_ context.Context, req *registryv1.GetModelRequest, _ ...grpc.CallOption) (*flowv1.NamedModel, error) {
	if models := r.named[req.GetName()]; models != nil {
		return &flowv1.NamedModel{Models: models}, nil
	}
	return nil, fault.NotFound("MODEL_NOT_FOUND", "model", req.GetName())
}

func (r fakeRegistry) OpenConnection(ctx context.Context, req *registryv1.OpenConnectionRequest, _ ...grpc.CallOption) (*registryv1.OpenConnectionResponse, error) {
	found, ok := r.held[auth.From(ctx).Workspace+"/"+req.GetName()]
	switch {
	case !ok:
		return nil, fault.NotFound(connection.ReasonNotFound, "connection", req.GetName())
	case found == nil:
		return nil, fault.ErrUnavailable
	default:
		return found, nil
	}
}

func in(t testing.TB, workspace string) context.Context {
	return auth.With(t.Context(), auth.Principal{Workspace: workspace, Role: auth.Caller, Key: "test"})
}

func text(s string) *modelv1.Part { return &modelv1.Part{Content: &modelv1.Part_Text{Text: s}} }

func question(model, prompt string) *modelv1.ChatRequest {
	return &modelv1.ChatRequest{Model: model, Messages: []*modelv1.Message{{Role: "user", Parts: []*modelv1.Part{text(prompt)}}}}
}

// outcome is all that a call gave.
type outcome struct {
	pieces []string
	finish *modelv1.Finish
	err    error
}

func (o outcome) text() string { return strings.Join(o.pieces, "") }

func chat(ctx context.Context, client modelv1.ModelServiceClient, req *modelv1.ChatRequest) (o outcome) {
	stream, err := client.Chat(ctx, req)
	for err == nil {
		var chunk *modelv1.ChatChunk
		if chunk, err = stream.Recv(); chunk.GetFinish() != nil {
			o.finish = chunk.GetFinish()
		} else if err == nil {
			o.pieces = append(o.pieces, chunk.GetText())
		}
	}
	if !errors.Is(err, io.EOF) {
		o.err = fault.Relay(err)
	}
	return o
}

func (o outcome) wantAnswer(t testing.TB, answer string) {
	t.Helper()
	if o.err != nil || o.finish == nil || o.text() != answer {
		t.Fatalf("got %q, finish %v, error %v; want %q", o.text(), o.finish, o.err, answer)
	}
}

func (o outcome) wantFault(t testing.TB, reason, mention string) {
	t.Helper()
	f, ok := errors.AsType[*fault.Error](o.err)
	if !ok || f.Reason != reason || !strings.Contains(f.Message, mention) || o.finish != nil {
		t.Fatalf("got %s %v, finish %v; want %s with %q", fault.Reason(o.err), o.err, o.finish, reason, mention)
	}
}

func serve(t testing.TB, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// replying answers every request with the same status and body.
func replying(t testing.TB, status int, body string) *httptest.Server {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }
func delta(s string) string        { return `{"choices":[{"index":0,"delta":{"content":"` + s + `"}}]}` }
func ending(reason string) string {
	return `{"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}]}`
}
