// Package modelgateway is the service that calls language models for flows and for other backends.
package modelgateway

import (
	"log/slog"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/chat"
	"github.com/headrace-dev/headrace/services/model-gateway/internal/route"
)

// Config is what the operator decides.
type Config struct {
	// DefaultModel, as CONNECTION/MODEL_ID, answers requests that name no model. Without it they are refused.
	DefaultModel string
	// Getenv reads the providers' usual variables, once, in New. Nil stands for an empty environment.
	Getenv func(string) string
	Limits limits.Limits
}

// Deps is what the service needs from the rest of the platform.
type Deps struct {
	// Connections opens a workspace's own connections.
	Connections *connection.Client
	// Egress dials them.
	Egress *egress.Guard
	Log    *slog.Logger
}

// Service is the model gateway. It stores nothing and runs nothing between calls.
type Service struct {
	chat *chat.Server
}

// New returns the service. A faulty provider variable fails the calls that need it, not the start.
func New(cfg Config, deps Deps) *Service {
	router := route.New(route.Config{
		DefaultModel: cfg.DefaultModel,
		Getenv:       cfg.Getenv,
		Limits:       cfg.Limits,
		Connections:  deps.Connections,
		Guarded:      deps.Egress.Transport(),
		Trusted:      egress.Trusted(),
	})
	return &Service{chat: chat.NewServer(router, deps.Log)}
}

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service {
	return []rpc.Service{{Desc: &modelv1.ModelService_ServiceDesc, Impl: s.chat}}
}
