package app

import (
	"context"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/services/guardrail"
)

func (p *process) buildGuardrail(context.Context) ([]rpc.Service, error) {
	return guardrail.New(guardrail.Config{Limits: p.cfg.Limits, Getenv: p.cfg.Getenv}, guardrail.Deps{
		Lookup:    p.lookup(guardrailTarget),
		Models:    modelv1.NewModelServiceClient(p.client(guardrailTarget, modelTarget)),
		Retrieval: retrievalv1.NewRetrievalServiceClient(p.client(guardrailTarget, retrievalTarget)),
		Egress:    p.egress,
		Telemetry: p.telemetry,
	}).Services(), nil
}
