// Package gateway serves the gRPC API as REST. It holds no business rule: each
// request becomes a call that carries the caller's API key, and nothing else of theirs.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"

	"github.com/headrace-dev/headrace/gateway/internal/flows"
	"github.com/headrace-dev/headrace/gateway/internal/mcp"
	"github.com/headrace-dev/headrace/gateway/internal/openai"
	"github.com/headrace-dev/headrace/gateway/internal/wire"
	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/route"
	"github.com/headrace-dev/headrace/internal/telemetry"
)

// Config is the gateway's settings.
type Config struct {
	// Limits gives the largest request body and ingested file. The services enforce the other limits.
	Limits limits.Limits
	// BytesInFlight bounds the request bodies that are held at once; 0 for no bound.
	BytesInFlight int
}

// Deps is what the gateway calls. The connections must stamp its identity as a service.
type Deps struct {
	Registry, Executor, Models, Retrieval, Guardrail, Sandbox grpc.ClientConnInterface
	Log                                                       *slog.Logger
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
}

type gateway struct {
	mux          *runtime.ServeMux
	routes       routes
	runs         executorv1.RunServiceClient
	files        executorv1.FileServiceClient
	knowledge    retrievalv1.RetrievalServiceClient
	requestBytes int
	fileBytes    int
	log          *slog.Logger
}

// New returns the handler for the REST API, the OpenAI-compatible one, MCP, the documents that describe them and the console. Wrap it in Probes.
func New(ctx context.Context, cfg Config, deps Deps) (http.Handler, error) {
	g := &gateway{
		routes:       publicRoutes(),
		runs:         executorv1.NewRunServiceClient(deps.Executor),
		files:        executorv1.NewFileServiceClient(deps.Executor),
		knowledge:    retrievalv1.NewRetrievalServiceClient(deps.Retrieval),
		requestBytes: cfg.Limits.RequestBytes,
		fileBytes:    cfg.Limits.FileBytes,
		log:          deps.Log,
	}
	noHeader := func(string) (string, bool) { return "", false }
	g.mux = runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, marshaler{}),
		runtime.WithMiddlewares(g.admit),
		runtime.WithIncomingHeaderMatcher(noHeader),
		runtime.WithOutgoingHeaderMatcher(noHeader),
		runtime.WithOutgoingTrailerMatcher(noHeader),
		runtime.WithErrorHandler(g.callFailed),
		runtime.WithRoutingErrorHandler(g.routingFailed),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved),
		runtime.WithWriteContentLength(),
		// curl -d labels JSON as a form, which must not turn a POST into another method.
		runtime.WithDisablePathLengthFallback(),
		runtime.WithDisableHTTPMethodOverride(),
	)
	err := errors.Join(
		registryv1.RegisterDefinitionServiceHandlerClient(ctx, g.mux, registryv1.NewDefinitionServiceClient(deps.Registry)),
		registryv1.RegisterFlowServiceHandlerClient(ctx, g.mux, registryv1.NewFlowServiceClient(deps.Registry)),
		registryv1.RegisterKeyServiceHandlerClient(ctx, g.mux, registryv1.NewKeyServiceClient(deps.Registry)),
		registryv1.RegisterSignInServiceHandlerClient(ctx, g.mux, registryv1.NewSignInServiceClient(deps.Registry)),
		registryv1.RegisterWorkspaceServiceHandlerClient(ctx, g.mux, registryv1.NewWorkspaceServiceClient(deps.Registry)),
		registryv1.RegisterEncryptionServiceHandlerClient(ctx, g.mux, registryv1.NewEncryptionServiceClient(deps.Registry)),
		registryv1.RegisterAuditServiceHandlerClient(ctx, g.mux, registryv1.NewAuditServiceClient(deps.Registry)),
		executorv1.RegisterApprovalServiceHandlerClient(ctx, g.mux, executorv1.NewApprovalServiceClient(deps.Executor)),
		executorv1.RegisterFileServiceHandlerClient(ctx, g.mux, g.files),
		executorv1.RegisterTriggerServiceHandlerClient(ctx, g.mux, executorv1.NewTriggerServiceClient(deps.Executor)),
		executorv1.RegisterRunServiceHandlerClient(ctx, g.mux, g.runs),
		modelv1.RegisterModelServiceHandlerClient(ctx, g.mux, modelv1.NewModelServiceClient(deps.Models)),
		modelv1.RegisterSpendingServiceHandlerClient(ctx, g.mux, modelv1.NewSpendingServiceClient(deps.Models)),
		retrievalv1.RegisterRetrievalServiceHandlerClient(ctx, g.mux, g.knowledge),
		guardrailv1.RegisterGuardrailServiceHandlerClient(ctx, g.mux, guardrailv1.NewGuardrailServiceClient(deps.Guardrail)),
		sandboxv1.RegisterSandboxServiceHandlerClient(ctx, g.mux, sandboxv1.NewSandboxServiceClient(deps.Sandbox)),
		// The mux tries the latest route first, so this one replaces the generated stream.
		g.mux.HandlePath(http.MethodGet, route.Events, g.streamed(executorv1.RunService_WatchRun_FullMethodName, g.events)),
		g.mux.HandlePath(http.MethodPost, route.Upload, g.streamed(executorv1.FileService_UploadFile_FullMethodName, g.upload)),
		g.mux.HandlePath(http.MethodGet, route.Download, g.streamed(executorv1.FileService_DownloadFile_FullMethodName, g.download)),
		g.mux.HandlePath(http.MethodPost, route.Ingest, g.streamed(retrievalv1.RetrievalService_StreamIngest_FullMethodName, g.ingest)),
	)
	if err != nil {
		return nil, err
	}
	keys := registryv1.NewKeyServiceClient(deps.Registry)
	published := &flows.Client{Flows: registryv1.NewFlowServiceClient(deps.Registry), Runs: g.runs, Files: g.files}
	face := &openai.Face{Models: modelv1.NewModelServiceClient(deps.Models), Flows: published, RequestBytes: g.requestBytes, Log: g.log}
	tools := &mcp.Face{Flows: published, Identify: identifier(keys, mcpMemory), RequestBytes: g.requestBytes, Log: g.log}
	rest := g.withWebhooks(executorv1.NewWebhookServiceClient(deps.Executor), g.mux)
	api := wire.BoundBodies(cfg.BytesInFlight, identifier(keys, shareMemory), face.Before(tools.Before(rest)))
	return deps.Telemetry.Handler(withConsole(withDocuments(api))), nil
}

// streamHandler serves a route over a streaming call made in ctx, which ends when it returns.
// It returns an error only while it has written nothing.
type streamHandler func(ctx context.Context, w http.ResponseWriter, r *http.Request, path map[string]string) error

func (g *gateway) streamed(method string, serve streamHandler) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, path map[string]string) {
		call, cancel := context.WithCancel(r.Context())
		ctx, err := runtime.AnnotateContext(call, g.mux, r, method)
		if err == nil {
			err = serve(ctx, w, r, path)
		}
		cancel()
		if err != nil {
			g.refuse(w, r, err)
		}
	}
}
