// Package route finds the servers that a model's name stands for.
package route

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"google.golang.org/grpc/codes"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/cache"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/adapters"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/provider"
)

const (
	namesKept = 4096
	nameAge   = 2 * time.Second
)

// Config is where a router looks for models.
type Config struct {
	DefaultModel string
	// Getenv may be nil.
	Getenv   func(string) string
	Limits   limits.Limits
	Registry registryv1.LookupServiceClient
	// Guarded reaches a workspace's own connections, and Trusted those of the environment.
	Guarded, Trusted http.RoundTripper
}

// Router turns names into adapters.
type Router struct {
	cfg         Config
	environment map[string]adapters.Preset
	connections *connection.Client
	named       *cache.Recent[named]
}

// New reads the environment and returns a router.
func New(cfg Config) *Router {
	environment := adapters.FromEnvironment(cfg.Getenv)
	for _, preset := range environment {
		if preset.Err == nil {
			preset.Endpoint.Transport, preset.Endpoint.Limits = cfg.Trusted, cfg.Limits
		}
	}
	return &Router{cfg: cfg, environment: environment, connections: connection.NewClient(cfg.Registry), named: cache.NewRecent[named](namesKept, nameAge)}
}

// Model is a target that is ready to be called.
type Model struct {
	Target
	Endpoint *provider.Endpoint
	Adapter  provider.Provider
}

// Open finds a target's connection and adapter in the workspace of ctx.
func (r *Router) Open(ctx context.Context, t Target) (*Model, error) {
	endpoint, err := r.endpoint(ctx, t.Connection, t.pinned)
	if err != nil {
		return nil, err
	}
	adapter, err := adapters.For(endpoint, t.ID)
	return &Model{Target: t, Endpoint: endpoint, Adapter: adapter}, err
}

// As returns the model's adapter as a T, or says that it cannot do this job.
func As[T any](m *Model, job string) (T, error) {
	able, ok := m.Adapter.(T)
	if !ok {
		return able, m.Endpoint.Fault(m.ID, provider.Unsupported, "a connection of the type %s cannot %s", m.Endpoint.Connection.Type, job)
	}
	return able, nil
}

// endpoint prefers the workspace's own connection. One that a bundle pinned is never replaced by the environment's.
func (r *Router) endpoint(ctx context.Context, name, pinned string) (*provider.Endpoint, error) {
	conn, err := r.connections.Open(ctx, cmp.Or(pinned, name))
	if err == nil {
		return &provider.Endpoint{
			Connection: conn, Transport: r.cfg.Guarded, Limits: r.cfg.Limits,
			KeySetting: "the connection's secret (secret_env)", AddressSetting: "the connection's base_url",
		}, nil
	}
	preset, known := r.environment[name]
	if fault.Reason(err) != connection.ReasonNotFound || pinned != "" || !known {
		return nil, err
	}
	if auth.From(ctx).Workspace != auth.DefaultWorkspace {
		return nil, fault.New(codes.NotFound, connection.ReasonNotFound,
			"no connection %s; publish one, since the server's environment serves only the workspace %q", fault.Quote(name), auth.DefaultWorkspace)
	}
	return preset.Endpoint, preset.Err
}
