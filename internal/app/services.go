package app

import (
	"context"
	"os"

	"github.com/headrace-dev/headrace/gateway"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/executor"
	modelgateway "github.com/headrace-dev/headrace/services/model-gateway"
	"github.com/headrace-dev/headrace/services/retrieval"
)

func (p *process) buildModelGateway(ctx context.Context) (_ []rpc.Service, err error) {
	cfg := modelgateway.Config{DefaultModel: p.cfg.Model, Tries: p.cfg.ModelTries, Getenv: p.cfg.Getenv, Limits: p.cfg.Limits}
	if p.cfg.ModelPrices != "" {
		if cfg.Prices, err = os.ReadFile(p.cfg.ModelPrices); err != nil {
			return nil, misconfigured("--model-prices: %v", err)
		}
	}
	models, err := modelgateway.New(ctx, cfg, modelgateway.Deps{DB: p.db, Lookup: p.lookup(modelTarget), Egress: p.egress, Telemetry: p.telemetry, Log: p.log.With("service", modelTarget)})
	if err != nil {
		return nil, err
	}
	p.onClose(models.Close)
	return models.Services(), nil
}

func (p *process) buildRetrieval(ctx context.Context) ([]rpc.Service, error) {
	service, err := retrieval.New(ctx, retrieval.Config{Limits: p.cfg.Limits, QdrantURL: p.cfg.QdrantURL, QdrantAPIKey: p.cfg.QdrantAPIKey}, retrieval.Deps{
		DB:     p.db,
		Lookup: p.lookup(retrievalTarget),
		Models: modelv1.NewModelServiceClient(p.client(retrievalTarget, modelTarget)),
		Egress: p.egress,
		Log:    p.log.With("service", retrievalTarget),
	})
	if err != nil {
		return nil, err
	}
	p.onClose(service.Close)
	return service.Services(), nil
}

func (p *process) buildExecutor(ctx context.Context) ([]rpc.Service, error) {
	blobs, err := openBlobs(ctx, &p.cfg.Config, p.db)
	if err != nil {
		return nil, err
	}
	bus, err := openBus(&p.cfg.Config, p.log)
	if err != nil {
		return nil, err
	}
	p.onClose(bus.Close)
	p.telemetry.WatchBus(bus.IsConnected)
	if !bus.IsConnected() {
		p.log.WarnContext(ctx, "NATS does not answer at --nats-url; runs go on more slowly until it does")
	}
	cfg := p.cfg.Executor
	cfg.Limits, cfg.OneShot = p.cfg.Limits, p.processKey != ""
	lookup := p.lookup(executorTarget)
	p.executor, err = executor.New(ctx, cfg, executor.Deps{
		DB:          p.db,
		Bus:         bus.Conn,
		Blobs:       blobs,
		Lookup:      lookup,
		Models:      modelv1.NewModelServiceClient(p.patientClient(modelTarget)),
		Retrieval:   retrievalv1.NewRetrievalServiceClient(p.patientClient(retrievalTarget)),
		Guardrails:  guardrailv1.NewGuardrailServiceClient(p.patientClient(guardrailTarget)),
		Sandbox:     sandboxv1.NewSandboxServiceClient(p.patientClient(sandboxTarget)),
		Connections: connection.NewClient(lookup),
		Telemetry:   p.telemetry,
		Workspaces:  p.workspaces,
		Rates:       p.internal.Admission.Rates,
		SharedBus:   p.cfg.NATSURL != "",
		Pacer:       p.internal.Admission.Pacer,
		Egress:      p.egress,
		Log:         p.log.With("service", executorTarget),
	})
	if err != nil {
		return nil, err
	}
	return p.executor.Services(), nil
}

// buildGateway adds REST, and forwards the public services that run elsewhere, so that this process serves the whole API.
func (p *process) buildGateway(ctx context.Context) (_ []rpc.Service, err error) {
	for _, t := range table() {
		if p.hosted.has(t.name) {
			continue
		}
		for _, desc := range t.public {
			forwarded, err := rpc.Forward(desc, dismissing{p.client(gatewayTarget, t.name), p.leaving})
			if err != nil {
				return nil, err
			}
			p.public = append(p.public, forwarded)
		}
	}
	p.rest, err = gateway.New(ctx, gateway.Config{Limits: p.cfg.Limits, BytesInFlight: p.cfg.Load.BytesInFlight}, gateway.Deps{
		Telemetry: p.telemetry,
		Registry:  p.client(gatewayTarget, registryTarget),
		Executor:  dismissing{p.client(gatewayTarget, executorTarget), p.leaving},
		Models:    p.client(gatewayTarget, modelTarget),
		Retrieval: p.client(gatewayTarget, retrievalTarget),
		Guardrail: p.client(gatewayTarget, guardrailTarget),
		Sandbox:   p.client(gatewayTarget, sandboxTarget),
		Log:       p.log.With("service", gatewayTarget),
	})
	return nil, err
}
