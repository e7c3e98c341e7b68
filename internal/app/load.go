package app

import (
	"google.golang.org/grpc"

	"github.com/headrace-dev/headrace/internal/fair"
	"github.com/headrace-dev/headrace/internal/rpc"
)

// Load is the bounds on what callers may ask of one process. The flags of the same names describe them.
type Load struct {
	Calls, Watchers, BytesInFlight int
	NoPacing                       bool
	// Workspace holds the limits of a workspace that sets none of its own.
	Workspace fair.Limits
}

func defaultLoad() Load {
	return Load{Calls: 10_000, Watchers: 20_000, BytesInFlight: 512 << 20, Workspace: fair.Limits{QueuedRuns: 100_000}}
}

// prepareAdmission needs the connections.
func (p *process) prepareAdmission() {
	load := p.cfg.Load
	p.internal.Admission = &rpc.Admission{Calls: fair.NewShares(load.Calls), Watchers: fair.NewShares(load.Watchers), Bytes: fair.NewShares(load.BytesInFlight)}
	// A gateway by itself serves no call, and so has no rate to count.
	if p.hosted.gatewayOnly() {
		return
	}
	p.workspaces = fair.NewWorkspaces(p.lookup(p.hosted[0].name), load.Workspace)
	p.internal.Admission.Rates = fair.NewRates(p.workspaces)
	if !load.NoPacing {
		p.internal.Admission.Pacer = fair.NewPacer()
	}
}

// patientClient is client for a run's calls, which wait for a service that is overloaded.
func (p *process) patientClient(callee string) grpc.ClientConnInterface {
	return rpc.Patience(nil).On(p.client(executorTarget, callee))
}
