package app

import (
	"context"
	"slices"
	"strings"

	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/suggest"
)

// A target's name is also its identity in calls to other services.
const (
	allTargets      = "all"
	registryTarget  = "flow-registry"
	modelTarget     = "model-gateway"
	retrievalTarget = "retrieval"
	guardrailTarget = "guardrail"
	sandboxTarget   = rpc.Sandbox
	executorTarget  = "executor"
	gatewayTarget   = rpc.Gateway
)

// target is a service that a process may host.
type target struct {
	name                  string
	usesDatabase, usesBus bool
	// calls lists the targets that it cannot work without.
	calls []string
	// public lists its gRPC services that API keys may call.
	public []*grpc.ServiceDesc
	// addrFlag and addr say where it is when another process hosts it. Nothing calls a target without them.
	addrFlag string
	addr     func(*ServerConfig) *string
	// build makes it, and returns all its gRPC services.
	build func(*process, context.Context) ([]rpc.Service, error)
}

// targetSet holds targets in the order of the table.
type targetSet []target

// table lists every target after those that it calls.
func table() targetSet {
	return targetSet{{
		name:         registryTarget,
		usesDatabase: true,
		public:       []*grpc.ServiceDesc{&registryv1.DefinitionService_ServiceDesc, &registryv1.FlowService_ServiceDesc, &registryv1.KeyService_ServiceDesc, &registryv1.WorkspaceService_ServiceDesc, &registryv1.AuditService_ServiceDesc, &registryv1.EncryptionService_ServiceDesc},
		addrFlag:     "registry-addr",
		addr:         func(c *ServerConfig) *string { return &c.RegistryAddr },
		build:        (*process).buildRegistry,
	}, {
		name:         modelTarget,
		usesDatabase: true,
		calls:        []string{registryTarget},
		public:       []*grpc.ServiceDesc{&modelv1.ModelService_ServiceDesc, &modelv1.SpendingService_ServiceDesc},
		addrFlag:     "model-gateway-addr",
		addr:         func(c *ServerConfig) *string { return &c.ModelGatewayAddr },
		build:        (*process).buildModelGateway,
	}, {
		name:         retrievalTarget,
		usesDatabase: true,
		calls:        []string{registryTarget, modelTarget},
		public:       []*grpc.ServiceDesc{&retrievalv1.RetrievalService_ServiceDesc},
		addrFlag:     "retrieval-addr",
		addr:         func(c *ServerConfig) *string { return &c.RetrievalAddr },
		build:        (*process).buildRetrieval,
	}, {
		name:     guardrailTarget,
		calls:    []string{registryTarget, modelTarget, retrievalTarget},
		public:   []*grpc.ServiceDesc{&guardrailv1.GuardrailService_ServiceDesc},
		addrFlag: "guardrail-addr",
		addr:     func(c *ServerConfig) *string { return &c.GuardrailAddr },
		build:    (*process).buildGuardrail,
	}, {
		name:     sandboxTarget,
		calls:    []string{registryTarget},
		public:   []*grpc.ServiceDesc{&sandboxv1.SandboxService_ServiceDesc},
		addrFlag: "sandbox-addr",
		addr:     func(c *ServerConfig) *string { return &c.SandboxAddr },
		build:    (*process).buildSandbox,
	}, {
		name:         executorTarget,
		usesDatabase: true,
		usesBus:      true,
		calls:        []string{registryTarget, modelTarget, retrievalTarget, guardrailTarget, sandboxTarget},
		public:       []*grpc.ServiceDesc{&executorv1.RunService_ServiceDesc, &executorv1.ApprovalService_ServiceDesc, &executorv1.FileService_ServiceDesc, &executorv1.TriggerService_ServiceDesc},
		addrFlag:     "executor-addr",
		addr:         func(c *ServerConfig) *string { return &c.ExecutorAddr },
		build:        (*process).buildExecutor,
	}, {
		name:  gatewayTarget,
		calls: []string{registryTarget, modelTarget, retrievalTarget, guardrailTarget, sandboxTarget, executorTarget},
		build: (*process).buildGateway,
	}}
}

// Targets lists the names that --target takes beside "all".
func Targets() []string {
	var names []string
	for _, t := range table() {
		names = append(names, t.name)
	}
	return names
}

// Calls lists the targets that the one with this name calls.
func Calls(name string) []string { return targetNamed(name).calls }

// Peer is the setting that says where a target runs if it is not in this process.
type Peer struct {
	Target string
	// Flag has no leading dashes.
	Flag string
	Addr *string
}

// Peers lists those settings of cfg.
func Peers(cfg *ServerConfig) []Peer {
	var peers []Peer
	for _, t := range table() {
		if t.addr != nil {
			peers = append(peers, t.peer(cfg))
		}
	}
	return peers
}

func (t target) peer(cfg *ServerConfig) Peer {
	return Peer{Target: t.name, Flag: t.addrFlag, Addr: t.addr(cfg)}
}

func targetNamed(name string) target {
	return table()[slices.Index(Targets(), name)]
}

func selectTargets(given []string) (targetSet, error) {
	known := append(Targets(), allTargets)
	if len(given) == 0 {
		return nil, misconfigured("--target needs one of %s", strings.Join(known, ", "))
	}
	wanted := map[string]bool{}
	for _, name := range given {
		if name = strings.TrimSpace(name); !slices.Contains(known, name) {
			return nil, misconfigured("--target: no target %s%s", fault.Quote(name), suggest.HintOrList(name, known))
		}
		wanted[name] = true
	}
	return slices.DeleteFunc(table(), func(t target) bool { return !wanted[allTargets] && !wanted[t.name] }), nil
}

func (s targetSet) has(name string) bool {
	return slices.ContainsFunc(s, func(t target) bool { return t.name == name })
}

// split reports whether some target runs in another process.
func (s targetSet) split() bool { return len(s) < len(table()) }

// gatewayOnly reports whether the set has no gRPC service of its own.
func (s targetSet) gatewayOnly() bool { return s[0].name == gatewayTarget }
