package app

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/headrace-dev/headrace/gateway"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// probePatience bounds the database check of a readiness probe.
const probePatience = 2 * time.Second

// Ready describes a server that accepts calls. An address that it does not listen on is empty.
type Ready struct {
	HTTPAddr, GRPCAddr, InternalAddr, PprofAddr string
	MetricsAddr                                 string
	// AdminKey is the secret of a key that this start made. It cannot be read again.
	AdminKey string
	// Console is whether HTTPAddr serves the console, and SignInCode, if set, signs one browser in to it as the admin.
	Console    bool
	SignInCode string
	// TLS is whether HTTPAddr and GRPCAddr speak it.
	TLS bool
}

// server is a process with listeners.
type server struct {
	*process
	listeners listeners
	health    *health.Server
	stopping  atomic.Bool
	// publicCerts is nil without --tls-cert.
	publicCerts *pki.Source
}

// Serve runs a server until ctx ends, and calls announce once it accepts calls. To stop, it turns
// readiness off, lets the executor and the calls in flight finish, and closes the stores, in that order.
func Serve(ctx context.Context, cfg ServerConfig, log *slog.Logger, announce func(Ready)) (err error) {
	hosted, err := selectTargets(cfg.Targets)
	if err != nil {
		return err
	}
	if err := cfg.check(); err != nil {
		return err
	}
	if err := cfg.checkCluster(hosted); err != nil {
		return err
	}
	if cfg.InternalAddr == "" && hosted.split() {
		cfg.InternalAddr = DefaultInternalAddr
	}
	if hosted.gatewayOnly() {
		cfg.InternalAddr = ""
	}
	s := &server{process: &process{cfg: cfg, hosted: hosted, log: log}, health: health.NewServer()}
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.loadCertificates(); err != nil {
		return err
	}
	s.leaving = make(chan struct{})
	if err := s.buildWhenPossible(ctx); err != nil {
		return err
	}
	ready, err := s.listen(ctx)
	// The key comes last: were anything to fail after it, nobody would ever see it.
	if err == nil && s.registry != nil {
		ready.AdminKey, err = s.registry.EnsureAdminKey(ctx, cfg.AdminKey)
	}
	if err != nil {
		s.listeners.abort()
		return err
	}
	s.offerConsole(ctx, &ready)
	trimming, stopTrimming := context.WithCancel(ctx)
	defer stopTrimming()
	go trimWhenQuiet(trimming)
	return s.run(ctx, func() { announce(ready) })
}

func (s *server) listen(ctx context.Context) (ready Ready, err error) {
	ready.TLS = s.publicCerts != nil
	chain := s.publicChain()
	chain.Values = true
	checks := []rpc.Service{{Desc: &healthv1.Health_ServiceDesc, Impl: s.health}}
	public := rpc.NewServer(chain, slices.Concat(s.public, checks), speaking(s.publicTLS())...)
	for _, service := range s.public {
		s.health.SetServingStatus(service.Desc.ServiceName, healthv1.HealthCheckResponse_SERVING)
	}
	reflection.Register(public)
	if ready.GRPCAddr, err = s.listeners.add(ctx, "--grpc-addr", s.cfg.GRPCAddr, grpcEndpoint{public}); err != nil {
		return ready, err
	}
	if ready.HTTPAddr, err = s.listeners.add(ctx, "--http-addr", s.cfg.HTTPAddr, newHTTPEndpoint(gateway.Probes(s.ready, s.rest), s.log).with(s.publicTLS())); err != nil {
		return ready, err
	}
	if s.cfg.InternalAddr != "" {
		internal := rpc.NewServer(s.internal, slices.Concat(s.services, checks), speaking(s.internalTLS())...)
		if ready.InternalAddr, err = s.listeners.add(ctx, "--internal-addr", s.cfg.InternalAddr, grpcEndpoint{internal}); err != nil {
			return ready, err
		}
	}
	if s.cfg.MetricsAddr != "" {
		if ready.MetricsAddr, err = s.listeners.add(ctx, "--metrics-addr", s.cfg.MetricsAddr, newHTTPEndpoint(gateway.Probes(s.ready, s.telemetry.Metrics()), s.log)); err != nil {
			return ready, err
		}
	}
	if s.cfg.PprofAddr != "" {
		ready.PprofAddr, err = s.listeners.add(ctx, "--pprof-addr", s.cfg.PprofAddr, newHTTPEndpoint(profiler(), s.log))
	}
	return ready, err
}

func (s *server) run(ctx context.Context, announce func()) error {
	ctx, fail := context.WithCancel(ctx)
	defer fail()
	drain := s.drive(fail)
	served := s.listeners.serve(fail)
	announce()
	<-ctx.Done()
	return errors.Join(s.shutDown(drain), served())
}

// ready leaves out peers and NATS: their outage is not cured by taking this process out of service too.
func (s *server) ready(ctx context.Context) error {
	if s.stopping.Load() {
		return fault.New(codes.Unavailable, fault.ReasonUnavailable, "the process is stopping")
	}
	if s.db == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()
	if s.db.Ping(ctx) != nil {
		return fault.New(codes.Unavailable, fault.ReasonUnavailable, "the database does not answer")
	}
	return nil
}
