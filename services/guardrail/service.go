// Package guardrail is the service that checks texts against policies: it blocks, masks, flags and scores.
package guardrail

import (
	"sync"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/guardrail/internal/server"
)

// Config is what the operator decides.
type Config struct {
	Limits limits.Limits
	// Getenv reads the server's AWS settings.
	Getenv func(string) string
}

// Deps is what the service needs from the rest of the platform.
type Deps struct {
	// Lookup finds a workspace's policies and connections.
	Lookup registryv1.LookupServiceClient
	// Models judges and scores.
	Models modelv1.ModelServiceClient
	// Retrieval reads the text of files.
	Retrieval retrievalv1.RetrievalServiceClient
	// Egress dials Bedrock and Presidio for connections.
	Egress *egress.Guard
	// Telemetry may be nil.
	Telemetry *telemetry.Telemetry
}

// Service is the guardrail service. It stores nothing.
type Service struct {
	server *server.Server
}

// New compiles no policy until a check needs it.
func New(cfg Config, deps Deps) *Service {
	return &Service{&server.Server{
		Policies:    server.NewPolicies(deps.Lookup),
		Models:      deps.Models,
		Retrieval:   deps.Retrieval,
		Connections: connection.NewClient(deps.Lookup),
		AWS:         sync.OnceValues(func() (*awsconn.Client, error) { return awsconn.FromEnvironment(cfg.Getenv) }),
		Guarded:     deps.Telemetry.Transport(deps.Egress.Transport()),
		Trusted:     deps.Telemetry.Transport(egress.Trusted()),
		Limits:      cfg.Limits,
	}}
}

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service {
	return []rpc.Service{{Desc: &guardrailv1.GuardrailService_ServiceDesc, Impl: s.server}}
}
