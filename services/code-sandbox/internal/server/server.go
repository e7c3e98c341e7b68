// Package server implements the sandbox's API.
package server

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/jail"
	"github.com/headrace-dev/headrace/services/code-sandbox/internal/proxy"
)

// Config is what the operator decides. The flags that begin with --sandbox- describe it.
type Config struct {
	Bubblewrap, Python, Node, CacheDir, Addr       string
	Network                                        bool
	Timeout, CPU                                   time.Duration
	MemoryBytes, DiskBytes, OutputBytes, Processes int
	Executions, Sessions, Pool                     int
	// FileBytes bounds the files that come back from one call.
	FileBytes int
	// DataDir never shows in a sandbox.
	DataDir string
	// Getenv reads PATH and the package indexes.
	Getenv func(string) string
}

// Deps is what the service needs from the rest of the platform.
type Deps struct {
	// Dial is the guarded dialer.
	Dial proxy.Dial
	// Secret signs session ids, and is the same in every replica.
	Secret string
	// Replica connects to the replica at addr, until release is called.
	Replica func(addr string) (client sandboxv1.SandboxServiceClient, release func() error, err error)
}

// Server runs code. It starts nothing before the first call.
type Server struct {
	sandboxv1.UnimplementedSandboxServiceServer
	cfg          Config
	deps         Deps
	slots        *fair.Slots
	installing   chan struct{}
	sessionSlots *fair.Shares
	installs     singleflight.Group

	mu       sync.Mutex
	closed   bool
	pools    map[string]*pool
	sessions map[string]*session
	boxes    map[*jail.Box]bool
}

// New returns a server, which the caller must close.
func New(cfg Config, deps Deps) *Server {
	return &Server{
		cfg: cfg, deps: deps, slots: fair.NewSlots(cfg.Executions), installing: make(chan struct{}, 2), sessionSlots: fair.NewShares(cfg.Sessions),
		pools: map[string]*pool{}, sessions: map[string]*session{}, boxes: map[*jail.Box]bool{},
	}
}

// slot waits until the caller's workspace may run one more execution.
func (s *Server) slot(ctx context.Context) (release func(), err error) {
	workspace := auth.From(ctx).Workspace
	return func() { s.slots.Release(workspace) }, s.slots.Acquire(ctx, workspace, nil)
}

// Close ends every sandbox.
func (s *Server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for box := range s.boxes {
		box.Close()
	}
	return nil
}

// own makes Close end the sandbox, and calls ended once it has ended.
func (s *Server) own(box *jail.Box, ended func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.boxes[box] = true; s.closed {
		box.Close()
	}
	go func() {
		<-box.Done
		ended()
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.boxes, box)
	}()
}
