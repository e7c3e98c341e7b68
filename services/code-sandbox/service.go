// Package sandbox is the service that runs code in isolation, or not at all. It stores only a cache of packages.
package sandbox

import (
	"time"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/server"
)

type (
	// Config is what the operator decides.
	Config = server.Config
	// Deps is what the service needs from the rest of the platform.
	Deps = server.Deps
)

// DefaultConfig returns the limits that hold unless an operator changes them.
func DefaultConfig() Config {
	return Config{
		Timeout: time.Minute, CPU: 30 * time.Second, MemoryBytes: 512 << 20, DiskBytes: 128 << 20, OutputBytes: 1 << 20,
		Processes: 64, Executions: 8, Sessions: 32, Pool: 2,
	}
}

// Service is the code-sandbox service.
type Service struct{ server *server.Server }

// New starts no process until a call needs one.
func New(cfg Config, deps Deps) *Service { return &Service{server.New(cfg, deps)} }

// Services returns the gRPC services to register.
func (s *Service) Services() []rpc.Service {
	return []rpc.Service{{Desc: &sandboxv1.SandboxService_ServiceDesc, Impl: s.server}}
}

// Close ends every sandbox.
func (s *Service) Close() error { return s.server.Close() }

// Load counts the sandboxes that wait in the pool, the executions under way and the sessions.
func (s *Service) Load() (ready, executing, sessions int) { return s.server.Load() }
