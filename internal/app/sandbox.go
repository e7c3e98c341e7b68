package app

import (
	"cmp"
	"context"
	"path/filepath"

	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	sandbox "github.com/headrace-dev/headrace/services/code-sandbox"
)

func (p *process) buildSandbox(ctx context.Context) (_ []rpc.Service, err error) {
	cfg := p.cfg.Sandbox
	if cfg.Timeout <= 0 || cfg.CPU <= 0 {
		return nil, misconfigured("--sandbox-timeout and --sandbox-cpu must be positive")
	}
	cfg.Getenv, cfg.FileBytes, cfg.Addr = p.cfg.Getenv, p.cfg.Limits.FileBytes, cmp.Or(cfg.Addr, p.cfg.InternalAddr)
	if cfg.DataDir, err = filepath.Abs(cmp.Or(p.cfg.DataDir, filepath.Join(userDataDir(cfg.Getenv), "headrace"))); err != nil {
		return nil, err
	}
	if p.processKey != "" {
		cfg.Pool = 0
	}
	secret, err := p.sessionKey()
	if err != nil {
		return nil, err
	}
	service := sandbox.New(cfg, sandbox.Deps{Dial: p.egress.DialContext, Secret: secret, Replica: p.sandboxReplica})
	p.onClose(service.Close)
	if p.cfg.SandboxRequired {
		if err := service.Prove(ctx); err != nil {
			return nil, misconfigured("--sandbox-required: %v", err)
		}
	}
	p.telemetry.WatchSandboxes(service.Load)
	return service.Services(), nil
}

func (p *process) sandboxReplica(addr string) (sandboxv1.SandboxServiceClient, func() error, error) {
	conn, err := rpc.DialReplica(addr, sandboxTarget, p.certs)
	if err != nil {
		return nil, nil, err
	}
	return sandboxv1.NewSandboxServiceClient(rpc.AsService(p.telemetry.Conn(conn), sandboxTarget, p.wireSecret())), conn.Close, nil
}
