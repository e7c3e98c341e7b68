package engine_test

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"

	"google.golang.org/grpc"

	guardrailv1 "github.com/headrace-dev/headrace/gen/headrace/guardrail/v1"
	"github.com/headrace-dev/headrace/services/executor/internal/engine"
)

// masker is a guardrail service whose policies each mask their own name.
type masker struct {
	guardrailv1.GuardrailServiceClient
}

func (masker) Check(_ context.Context, req *guardrailv1.CheckRequest, _ ...grpc.CallOption) (*guardrailv1.CheckResponse, error) {
	word := req.GetPinned().GetPolicies()[0].GetName()
	masked := strings.ReplaceAll(req.GetText(), word, "<"+strings.ToUpper(word)+">")
	return &guardrailv1.CheckResponse{Blocked: new(false), Masked: masked != req.GetText(), Text: &masked}, nil
}

// Two branches mask different words, and a random graph stands between each of them and the join.
func TestTheInputStaysMaskedThroughAnyGraphCrashAndFork(t *testing.T) {
	const want = "<PII> and <SECRETS>|pii and secrets"
	for seed := range uint64(*graphs / 5) {
		var children []string
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 3)), children: &children, count: new(int)}
		start, out := g.node("start: {}"), g.node("output: {}")
		join := g.node(`transform: {value: "{input}|{%s.output}"}`, start)
		for _, policy := range []string{"pii", "secrets"} {
			guard, body := g.node("guardrail: {policies: [%s]}", policy), g.sequence(2)
			g.edge(start, "", guard)
			g.edge(guard, "", body.in)
			g.edge(body.out, "", join)
		}
		g.edge(join, "", out)
		main := "name: main\nnodes:\n" + strings.Join(g.nodes, "") + "edges:\n" + strings.Join(g.edges, "")
		compiled := compile(t, strings.Join(append([]string{main}, children...), "---\n"))
		fresh := func(timing int) *world {
			w := randomWorld(compiled, uint64(timing))
			w.input = "pii and secrets"
			return w
		}
		first := fresh(0)
		settle(t, first, want)
		for commit := 1; commit <= first.commits; commit++ {
			w := fresh(commit)
			w.crashAt, w.crashAfter = commit, commit%2 == 0
			settle(t, w, want)
		}
		for i, event := range first.history {
			if event.GetNodeEnded() != nil && (i%5 == 0 || event.GetStep() == join) {
				fork := fresh(i)
				fork.inherited = engine.Inherited(first.history, event.GetStep(), compiled, compiled)
				settle(t, fork, want)
			}
		}
	}
}
