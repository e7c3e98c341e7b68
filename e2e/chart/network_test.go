package chart

import (
	"slices"
	"strings"
	"testing"

	"github.com/headrace-dev/headrace/internal/app"
)

type rule struct {
	Ports    []struct{ Port int }
	From, To []peer
}

// peer has no address blocks, since those are for what lies outside the cluster.
type peer struct{ NamespaceSelector, PodSelector *selector }

type pod struct {
	namespace string
	labels    map[string]string
}

func (r rule) allows(policy object, other pod, port int) bool {
	if len(r.Ports) > 0 && !slices.ContainsFunc(r.Ports, func(p struct{ Port int }) bool { return p.Port == port }) {
		return false
	}
	peers := slices.Concat(r.From, r.To)
	return len(peers) == 0 || slices.ContainsFunc(peers, func(p peer) bool {
		if p.NamespaceSelector == nil {
			return p.PodSelector != nil && other.namespace == policy.Metadata.Namespace && p.PodSelector.selects(other.labels)
		}
		return p.NamespaceSelector.selects(map[string]string{"kubernetes.io/metadata.name": other.namespace}) &&
			(p.PodSelector == nil || p.PodSelector.selects(other.labels))
	})
}

// connects works out what a network plug-in would do: both ends must allow a connection, and one that no policy selects allows all.
func (r rendering) connects(t *testing.T, from, to pod, port int) bool {
	allows := func(direction string, own, other pod) bool {
		isolated := false
		for _, policy := range r.ofKind("NetworkPolicy") {
			spec := decode[struct {
				PodSelector     selector
				PolicyTypes     []string
				Ingress, Egress []rule
			}](t, policy.Spec)
			if policy.Metadata.Namespace != own.namespace || !spec.PodSelector.selects(own.labels) || !slices.Contains(spec.PolicyTypes, direction) {
				continue
			}
			isolated = true
			rules := map[string][]rule{"Ingress": spec.Ingress, "Egress": spec.Egress}[direction]
			if slices.ContainsFunc(rules, func(r rule) bool { return r.allows(policy, other, port) }) {
				return true
			}
		}
		return !isolated
	}
	return allows("Egress", from, to) && allows("Ingress", to, from)
}

func TestNetworkPoliciesFollowTheCallGraph(t *testing.T) {
	t.Parallel()
	stores := map[string]struct {
		port int
		mark string // what a client's settings have
	}{"postgresql": {5432, "HEADRACE_DATABASE_URL"}, "nats": {4222, "HEADRACE_NATS_URL"}, "s3": {8333, "--blob-url"}, "qdrant": {6334, "--qdrant-url"}}

	for _, values := range [][]string{{evaluation}, {production, "--set=sandbox.namespace=code"}, {production, "--set-json=defaults.egress=[]"}} {
		objects := render(t, values...)
		pods := map[string]pod{"stranger": {namespace: "main"}, "prometheus": {namespace: "monitoring"}}
		specs := map[string]string{}
		for _, workload := range objects.ofKind("Deployment", "StatefulSet", "Job") {
			pods[workload.component()] = pod{workload.Metadata.Namespace, workload.template(t).Metadata.Labels}
			specs[workload.component()] = string(workload.Spec)
		}
		expect := func(from, to string, port int, want bool) {
			if got := objects.connects(t, pods[from], pods[to], port); got != want {
				t.Errorf("with %v, %s reaches %s:%d: %t, want %t", values, from, to, port, got, want)
			}
		}
		for from := range pods {
			for _, to := range app.Targets() {
				calls := slices.Contains(app.Targets(), from) && slices.Contains(app.Calls(from), to)
				expect(from, to, 9091, calls || (from == to && to == "code-sandbox"))
				expect(from, to, 9464, from == "prometheus")
			}
			for store, s := range stores {
				if specs[store] != "" {
					expect(from, store, s.port, strings.Contains(specs[from], s.mark))
				}
			}
		}
		for _, target := range app.Targets() {
			expect("stranger", target, 8080, target == "gateway")
			expect("stranger", target, 9090, target == "gateway")
			expect(target, "stranger", 53, true)
		}
		expect("code-sandbox", "stranger", 5432, false)
		expect("code-sandbox", "stranger", 443, false)
		expect("gateway", "stranger", 5432, false)
	}
}
