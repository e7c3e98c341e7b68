// Package executor is the service that runs flows, and keeps their journals, approvals, sessions and files.
package executor

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/blob"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/internal/userdb"
	"github.com/headrace-dev/headrace/services/executor/internal/api"
	"github.com/headrace-dev/headrace/services/executor/internal/bundles"
	"github.com/headrace-dev/headrace/services/executor/internal/callbacks"
	"github.com/headrace-dev/headrace/services/executor/internal/driver"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
	"github.com/headrace-dev/headrace/services/executor/internal/janitor"
	"github.com/headrace-dev/headrace/services/executor/internal/kinds"
	"github.com/headrace-dev/headrace/services/executor/internal/memory"
	"github.com/headrace-dev/headrace/services/executor/internal/notify"
	"github.com/headrace-dev/headrace/services/executor/internal/rehearsal"
	"github.com/headrace-dev/headrace/services/executor/internal/store"
	"github.com/headrace-dev/headrace/services/executor/internal/triggers"
)

// bufferBytes is what all histories in the memory store buffer may take together.
const bufferBytes = 64 << 20

// Config is the executor's settings. Start from DefaultConfig.
type Config struct {
	Limits limits.Limits
	// MaxRuns is how many runs are driven at once. Others are queued, and those that wait do not count.
	MaxRuns int
	// InputBytes bounds their inputs together.
	InputBytes int
	// Workers is how many calls may be in flight at once.
	Workers int
	// Lease is how long after its last heartbeat an executor's runs are taken over.
	Lease time.Duration
	// DrainTimeout is how long calls in flight get to finish when Run's context ends.
	DrainTimeout time.Duration
	// Retention is how long a run is kept after its end, and UploadRetention how long an upload that no run holds. Zero is for ever.
	Retention, UploadRetention time.Duration
	// PublicURL is the address at which the senders of webhooks reach the gateway. It is only shown.
	PublicURL string
	// OneShot drives only the runs that this process starts, decides, cancels or follows, and runs no triggers.
	OneShot bool
}

// DefaultConfig returns the settings that hold unless an operator changes them.
func DefaultConfig() Config {
	return Config{Limits: limits.Default(), MaxRuns: 10_000, InputBytes: 512 << 20, Workers: 6_000, Lease: 10 * time.Second, DrainTimeout: 25 * time.Second}
}

// Deps is what the executor works with. All of it must outlive Run.
type Deps struct {
	DB          sqldb.DB
	Bus         *nats.Conn
	Blobs       blob.Store
	Lookup      registryv1.LookupServiceClient
	Models      modelv1.ModelServiceClient
	Retrieval   retrievalv1.RetrievalServiceClient
	Guardrails  guardrailv1.GuardrailServiceClient
	Sandbox     sandboxv1.SandboxServiceClient
	Connections *connection.Client
	Egress      *egress.Guard
	Workspaces  *fair.Workspaces
	Rates       *fair.Rates
	Pacer       *fair.Pacer
	Log         *slog.Logger
	// SharedBus says that Bus leads to a server on which others can publish.
	SharedBus bool
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
}

// Service is one executor.
type Service struct {
	server    *api.Server
	databases *userdb.Pools
	triggers  *triggers.Runner
	callbacks *callbacks.Sender
	janitor   *janitor.Janitor // nil in a one-shot command
}

// New brings the executor's tables up to date and takes a lease, which Run keeps.
func New(ctx context.Context, cfg Config, deps Deps) (*Service, error) {
	st, err := store.Open(ctx, deps.DB, deps.Blobs, cfg.Limits)
	if err != nil {
		return nil, err
	}
	server := &api.Server{Store: st, Bundles: bundles.New(deps.Lookup, st), Bus: notify.New(deps.Bus), Limits: cfg.Limits, Traces: api.NewTraces()}
	server.Sandbox, server.Connections, server.Lookout = deps.Sandbox, deps.Connections, &api.Lookout{Marks: st.Marks}
	databases := userdb.New(deps.Egress.DialContext, cfg.Limits.ReplyBytes)
	transport := deps.Telemetry.Transport(deps.Egress.Transport())
	stores := &memory.Stores{
		Platform: memory.Platform(deps.DB), Buffer: memory.Buffer(bufferBytes),
		Databases: databases, Transport: transport, ReplyBytes: cfg.Limits.ReplyBytes,
	}
	reach := func() *kinds.Deps {
		return &kinds.Deps{
			Lookup: deps.Lookup, Models: deps.Models, Retrieval: deps.Retrieval, Guardrails: deps.Guardrails, Sandbox: deps.Sandbox, Interpreters: st,
			Connections: deps.Connections, Transport: transport, Files: st, Memory: stores, Databases: databases,
		}
	}
	server.Rehearser = &rehearsal.Rehearser{Deps: reach, Bundles: server.Bundles, Limits: cfg.Limits, Log: deps.Log}
	eng := &engine.Engine{
		Kinds:  kinds.Table(reach()),
		Limits: cfg.Limits, Sessions: st, Telemetry: deps.Telemetry, Workers: fair.NewSlots(cfg.Workers), Log: deps.Log,
	}
	server.Driver, err = driver.New(ctx,
		driver.Config{MaxRuns: cfg.MaxRuns, InputBytes: cfg.InputBytes, Lease: cfg.Lease, DrainTimeout: cfg.DrainTimeout, OneShot: cfg.OneShot},
		driver.Deps{Workspaces: deps.Workspaces, Pacer: deps.Pacer, Engine: eng, Store: st, Bundles: server.Bundles, Bus: server.Bus, Log: deps.Log})
	deps.Telemetry.WatchBacklog(server.Driver.Backlog)
	service := &Service{server: server, databases: databases}
	service.triggers = triggers.New(triggers.Deps{
		Lookup: deps.Lookup, Store: st, Start: server.StartTriggered, Rates: deps.Rates, Dial: deps.Egress.DialContext,
		Limits: cfg.Limits, PublicURL: cfg.PublicURL, Log: deps.Log,
	})
	if deps.SharedBus {
		service.triggers.Bus = deps.Bus
	}
	service.callbacks = callbacks.New(callbacks.Deps{
		Store: st, Connections: deps.Connections, Transport: transport, Body: server.CallbackBody, Log: deps.Log, OneShot: cfg.OneShot,
	})
	st.OnCallback = service.callbacks.Committed
	if !cfg.OneShot {
		service.janitor = &janitor.Janitor{Store: st, Runs: cfg.Retention, Uploads: cfg.UploadRetention, Log: deps.Log}
	}
	return service, err
}

// Services lists what to register.
func (s *Service) Services() []rpc.Service {
	return append(s.server.Services(), s.triggers.Services()...)
}

// Run drives runs until ctx ends. It then ends the event streams as UNAVAILABLE, commits the calls in flight and releases its runs.
// Calls that wait for a run end the same way, but not before DrainTimeout if another executor can go on with it.
func (s *Service) Run(ctx context.Context) error {
	defer s.databases.Close()
	var chores sync.WaitGroup
	defer chores.Wait()
	// Runs that end during the drain still have their callbacks sent.
	sending, stopSending := context.WithCancel(context.WithoutCancel(ctx))
	defer stopSending()
	chores.Go(func() { s.callbacks.Run(sending) })
	if s.janitor != nil {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		chores.Go(func() { s.janitor.Run(ctx) })
		chores.Go(func() { s.triggers.Run(ctx) })
	}
	return s.server.Driver.Run(ctx)
}
