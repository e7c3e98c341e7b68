package app

import (
	"context"
	"slices"

	"github.com/headrace-dev/headrace/internal/audit"
	"github.com/headrace-dev/headrace/internal/oidc"
	"github.com/headrace-dev/headrace/internal/rpc"
	registry "github.com/headrace-dev/headrace/services/flow-registry"
)

func (p *process) buildRegistry(ctx context.Context) ([]rpc.Service, error) {
	cfg, err := p.registryConfig()
	if err != nil {
		return nil, err
	}
	if p.cfg.DatabaseURL != "" && p.cfg.EncryptionKey == "" {
		p.log.WarnContext(ctx, "the encryption key is in this machine's data folder; set --encryption-key so that every replica can read the stored secrets")
	}
	tokens, err := oidc.New(p.cfg.OIDC, p.log.With("service", registryTarget))
	if err != nil {
		return nil, misconfigured("%v", err)
	}
	if p.registry, err = registry.New(ctx, cfg, registry.Deps{DB: p.db, Tokens: tokens, Log: p.log.With("service", registryTarget)}); err != nil {
		return nil, err
	}
	return p.registry.Services(), nil
}

// joinRegistry starts the chores of a server's registry. A one-shot command has none.
func (p *process) joinRegistry(ctx context.Context) error {
	if p.registry == nil || p.processKey != "" {
		return nil
	}
	leave, err := p.registry.Join(ctx)
	if err == nil {
		p.onClose(leave)
	}
	return err
}

func (p *process) registryConfig() (cfg registry.Config, err error) {
	cfg = registry.Config{Limits: p.cfg.Limits, ProcessKey: p.processKey, AuditRetention: p.cfg.AuditRetention}
	var ok bool
	if cfg.PreviousEncryptionKeys, ok = decodeKeys(p.cfg.PreviousEncryptionKeys); !ok {
		return cfg, misconfigured("--previous-encryption-keys must be keys of %d bytes in hex or base64, with commas between", encryptionKeyBytes)
	}
	if p.cfg.EncryptionKey == "" {
		cfg.KeyFile = keyFile{&p.cfg.Config}
		return cfg, nil
	}
	cfg.EncryptionKey, err = encryptionKey(&p.cfg.Config)
	return cfg, err
}

// startAudit comes after the services, so that the denials in memory are written before anything closes.
func (p *process) startAudit() {
	if p.hosted.gatewayOnly() {
		return
	}
	// Only the services that keep records may report changes. The others have denials alone.
	reporter := p.hosted[max(0, slices.IndexFunc(p.hosted, func(t target) bool { return t.usesDatabase }))]
	p.audit = audit.NewRecorder(p.lookup(reporter.name), p.log)
	p.internal.Audit = rpc.Audit{Recorder: p.audit, Internal: true}
	p.onClose(p.audit.Close)
}
