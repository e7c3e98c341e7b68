package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"google.golang.org/grpc"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/audit"
	"github.com/headrace-dev/headrace/internal/auth"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/telemetry"
	"github.com/headrace-dev/headrace/services/executor"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
)

// process is the services that one process hosts, and all that they hold open.
type process struct {
	cfg    ServerConfig
	hosted targetSet
	log    *slog.Logger
	// processKey is the admin key of a one-shot command; a server has none.
	processKey string
	// telemetry is nil without traces and metrics.
	telemetry *telemetry.Telemetry

	// certs is nil without mTLS.
	certs  *pki.Source
	egress *egress.Guard
	db     sqldb.DB // nil unless a hosted target uses it
	// conns leads to each target that a hosted one calls, here or elsewhere.
	conns        map[string]grpc.ClientConnInterface
	authenticate rpc.Authenticator
	workspaces   *fair.Workspaces
	// internal guards the calls between services, within the process as between processes.
	internal *rpc.Chain
	// audit is nil where the gateway is alone.
	audit *audit.Recorder
	// services is every hosted gRPC service, and public those that API keys may call, forwarded ones included.
	services, public []rpc.Service

	// These are nil unless their target is hosted.
	registry *registry.Service
	executor *executor.Service
	rest     http.Handler

	// leaving closes when a server begins to drain.
	leaving chan struct{}
	closers []func() error
}

// build opens and wires everything. Whether or not it fails, the caller must close the process.
func (p *process) build(ctx context.Context) (err error) {
	if err := p.openTelemetry(ctx); err != nil {
		return err
	}
	if p.egress, err = egress.New(p.cfg.EgressAllow); err != nil {
		return misconfigured("--egress-allow: %v", err)
	}
	if slices.ContainsFunc(p.hosted, func(t target) bool { return t.usesDatabase }) {
		if p.db, err = openDatabase(ctx, &p.cfg.Config); err != nil {
			return err
		}
		p.onClose(p.db.Close)
		if p.cfg.SkipMigrations {
			p.db = sqldb.WithoutMigrations(p.db)
		}
		p.telemetry.WatchDatabase(p.db)
	}
	p.cfg.ClusterSecret = cmp.Or(p.cfg.ClusterSecret, rand.Text())
	p.internal = &rpc.Chain{Observe: p.telemetry.Calls("internal"), Log: p.log}
	local := rpc.NewLocal(p.internal)
	if err := p.connect(local); err != nil {
		return err
	}
	p.authenticate = p.authenticator()
	p.prepareAdmission()
	p.internal.Guard = rpc.ByService(p.cfg.ClusterSecret, p.authenticate)
	for _, t := range p.hosted {
		services, err := t.build(p, ctx)
		if err != nil {
			return err
		}
		for i := range services {
			services[i].Impl = p.telemetry.Server(services[i].Impl)
		}
		local.Register(services...)
		p.services = append(p.services, services...)
		for _, service := range services {
			if slices.ContainsFunc(t.public, func(desc *grpc.ServiceDesc) bool { return desc.ServiceName == service.Desc.ServiceName }) {
				p.public = append(p.public, service)
			}
		}
	}
	p.startAudit()
	return p.joinRegistry(ctx)
}

func (p *process) connect(local *rpc.Local) error {
	p.conns = map[string]grpc.ClientConnInterface{}
	for _, t := range p.hosted {
		p.conns[t.name] = local
		for _, callee := range t.calls {
			if p.conns[callee] != nil {
				continue
			}
			peer := targetNamed(callee).peer(&p.cfg)
			conn, err := rpc.DialService(*peer.Addr, callee, p.certs)
			if err != nil {
				return misconfigured("--%s: %v", peer.Flag, err)
			}
			p.onClose(conn.Close)
			p.conns[callee] = conn
		}
	}
	return nil
}

// client returns the connection on which one target calls another.
func (p *process) client(caller, callee string) grpc.ClientConnInterface {
	if p.hosted.has(callee) {
		return rpc.AsService(p.telemetry.Conn(p.conns[callee]), caller, p.cfg.ClusterSecret)
	}
	return rpc.AsService(p.telemetry.Conn(p.conns[callee]), caller, p.wireSecret())
}

func (p *process) lookup(caller string) registryv1.LookupServiceClient {
	return registryv1.NewLookupServiceClient(p.client(caller, registryTarget))
}

func (p *process) authenticator() rpc.Authenticator {
	if p.hosted.gatewayOnly() {
		// The gateway may not look keys up. Alone in a process it serves no call itself: each is
		// forwarded with its key and without this principal, and the service that gets it checks the key.
		return func(context.Context, string) (auth.Principal, error) { return auth.Principal{Role: auth.Admin}, nil }
	}
	return auth.NewKeys(p.lookup(p.hosted[0].name)).Authenticate
}

// publicChain guards the calls that carry an API key.
func (p *process) publicChain() *rpc.Chain {
	return &rpc.Chain{Guard: rpc.ByKey(p.authenticate), Observe: p.telemetry.Calls("public"), Audit: rpc.Audit{Recorder: p.audit}, Log: p.log, MaxRequestBytes: p.cfg.Limits.RequestBytes, Admission: p.internal.Admission}
}

// drive runs the executor, if there is one, until drain is called. Should it give up before that, failed is called.
func (p *process) drive(failed func()) (drain func() error) {
	if p.executor == nil {
		return func() error { return nil }
	}
	ctx, stop := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() {
		err := p.executor.Run(ctx)
		if ctx.Err() == nil {
			failed()
		} else if errors.Is(err, context.Canceled) {
			err = nil
		}
		result <- err
	}()
	return func() error {
		stop()
		return <-result
	}
}

func (p *process) onClose(closer func() error) {
	p.closers = append(p.closers, closer)
}

// close releases what build opened, the last first.
func (p *process) close() (err error) {
	for _, closer := range slices.Backward(p.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
