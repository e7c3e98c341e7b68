// Package modelgateway is the service that calls language models for flows and for other backends.
package modelgateway

import (
	"context"
	"log/slog"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/policy"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/price"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/server"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/spend"
)

// DefaultTries is the usual value of Config.Tries.
const DefaultTries = 3

// Config is what the operator decides.
type Config struct {
	// DefaultModel answers chat requests that name no model. Without it they are refused.
	DefaultModel string
	// Tries is how often one model is asked in one call; once if zero.
	Tries int
	// Prices is the text of a file whose prices lie over the built-in ones.
	Prices []byte
	// Getenv reads the providers' usual variables, once, in New. Nil stands for an empty environment.
	Getenv func(string) string
	Limits limits.Limits
}

// Deps is what the service needs from the rest of the platform. All of it must outlive Close.
type Deps struct {
	DB sqldb.DB
	// Lookup finds a workspace's connections and named models.
	Lookup registryv1.LookupServiceClient
	// Egress dials those connections.
	Egress *egress.Guard
	Log    *slog.Logger
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
}

// Service is the model gateway.
type Service struct {
	server *server.Server
}

// New brings the service's tables up to date. A faulty provider variable fails the calls that need it, not the start.
func New(ctx context.Context, cfg Config, deps Deps) (*Service, error) {
	prices, err := price.Parse(cfg.Prices)
	if err != nil {
		return nil, fault.Invalid("INVALID_CONFIG", "--model-prices: %v", err)
	}
	meter, err := spend.Open(ctx, deps.DB, prices, deps.Log)
	if err != nil {
		return nil, err
	}
	router := route.New(route.Config{
		DefaultModel: cfg.DefaultModel,
		Getenv:       cfg.Getenv,
		Limits:       cfg.Limits,
		Registry:     deps.Lookup,
		Guarded:      deps.Telemetry.Transport(deps.Egress.Transport()),
		Trusted:      deps.Telemetry.Transport(egress.Trusted()),
	})
	return &Service{&server.Server{Router: router, Policy: policy.New(router, cfg.Tries-1), Meter: meter, Telemetry: deps.Telemetry, Log: deps.Log}}, nil
}

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service {
	return []rpc.Service{{Desc: &modelv1.ModelService_ServiceDesc, Impl: s.server}, {Desc: &modelv1.SpendingService_ServiceDesc, Impl: s.server.Meter}}
}

// Close writes the usage that is still in memory.
func (s *Service) Close() error { return s.server.Meter.Close() }
