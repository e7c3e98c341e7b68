package deploy

import (
	"context"
	"fmt"
	"strings"
)

// startBalanced starts Replicas processes of every target, each of which spreads its calls over all replicas of the others.
func (d *Deployment) startBalanced(ctx context.Context) error {
	var peers []string
	for _, service := range [][2]string{
		{"flow-registry", "--registry-addr"}, {"model-gateway", "--model-gateway-addr"}, {"retrieval", "--retrieval-addr"},
		{"guardrail", "--guardrail-addr"}, {"code-sandbox", "--sandbox-addr"}, {"executor", "--executor-addr"}, {"gateway", ""},
	} {
		var addrs []string
		for i := range max(d.cfg.Replicas, 1) {
			p, err := d.serve(ctx, fmt.Sprint(service[0], "-", i), service[0], peers...)
			if err != nil {
				return err
			}
			addrs = append(addrs, p.internalAddr)
		}
		peers = append(peers, service[1]+"="+strings.Join(addrs, ","))
	}
	return nil
}

// Of returns the processes of one target of a split deployment.
func (d *Deployment) Of(target string) (processes []*Process) {
	for _, p := range d.Processes {
		if strings.TrimRight(p.Name, "-0123456789") == target {
			processes = append(processes, p)
		}
	}
	return processes
}
