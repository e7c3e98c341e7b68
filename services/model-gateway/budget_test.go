package modelgateway_test

import (
	"math"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	modelv1 "github.com/headrace-dev/headrace/gen/headrace/model/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/providers"
)

// replica is a gateway as one key sees it.
type replica struct {
	modelv1.ModelServiceClient
	modelv1.SpendingServiceClient
}

// priced starts a gateway on which an output token of a/m costs a cent. It returns that gateway by key.
func (s setup) priced(t *testing.T) func(key string) replica {
	s.service, s.prices = rpc.Gateway, "a/m: {output: 10000}\na/free: {}"
	conn := s.connect(t)
	return func(key string) replica {
		return replica{modelv1.NewModelServiceClient(rpc.WithKey(conn, key)), modelv1.NewSpendingServiceClient(rpc.WithKey(conn, key))}
	}
}

func (r replica) limit(t *testing.T, key string, dollars float64) {
	t.Helper()
	_, err := r.SetBudget(t.Context(), &modelv1.SetBudgetRequest{Key: key, Limit: &dollars, Period: "total"})
	must(t, err)
}

func (r replica) wantSpent(t *testing.T, dollars float64) {
	t.Helper()
	list, err := r.ListBudgets(t.Context(), &modelv1.ListBudgetsRequest{})
	must(t, err)
	if got := list.GetBudgets()[0].GetSpent(); math.Abs(got-dollars) > 1e-9 {
		t.Fatalf("spent %v, want %v", got, dollars)
	}
}

func upToTen(model string) *modelv1.ChatRequest {
	req := question(model, "hi")
	req.MaxTokens = new(int32(10))
	return req
}

func TestABudgetHoldsAcrossReplicas(t *testing.T) {
	server := providers.Start(t, "openai", providers.Reply{Text: "ok", InputTokens: 1, OutputTokens: 7})
	s := faked(server)
	s.databaseURL = testenv.Postgres(t).NewDatabase(t)
	replicas := []func(string) replica{s.priced(t), s.priced(t)}
	admin := replicas[0]("boss")
	admin.limit(t, "", 10)
	admin.limit(t, "tight", 1)

	var answered, tight atomic.Int64
	spend := func(r replica, key string) {
		for range 200 {
			got := chat(t.Context(), r, upToTen("a/m"))
			if got.err != nil {
				if fault.Reason(got.err) != "BUDGET_EXCEEDED" {
					t.Error(got.err)
				}
				return
			}
			if answered.Add(1); key == "tight" {
				tight.Add(1)
			}
		}
	}
	var group sync.WaitGroup
	for i := range 64 {
		key := []string{"tight", "loose"}[i/2%2]
		group.Go(func() { spend(replicas[i%2](key), key) })
	}
	group.Wait()
	spend(admin, "boss") // What refunds freed after the last refusal.

	// A call reserves 10 cents and costs 7, so $10 pays for 142 and $1 for 13.
	if n := answered.Load(); n != 142 || len(server.Requests()) != 142 || tight.Load() > 13 {
		t.Errorf("%d answers from %d requests, %d of them for the tight key", n, len(server.Requests()), tight.Load())
	}
	admin.wantSpent(t, 9.94)
	var total *modelv1.GetUsageResponse
	for _, r := range replicas {
		var err error
		total, err = r("boss").GetUsage(t.Context(), &modelv1.GetUsageRequest{Since: "2000-01-01"})
		must(t, err)
	}
	if row := total.GetRows()[0]; row.GetCalls() != 142 || row.GetCost() != 9.94 {
		t.Errorf("usage %v", row)
	}
}

func TestNothingSlipsPastABudget(t *testing.T) {
	paid := providers.Reply{Text: "ok", OutputTokens: 1}
	server := providers.Start(t, "openai", paid, providers.Reply{Status: 429}, providers.Reply{Text: "half", ErrorUnder200: true}, providers.Reply{Text: "uncounted"}, paid)
	r, ctx := faked(server).priced(t)("boss"), t.Context()
	chat(ctx, r, upToTen("a/m")).wantAnswer(t, "ok")
	r.limit(t, "boss", 1)
	r.wantSpent(t, 0.01)

	chat(ctx, r, upToTen("a/unknown")).wantFault(t, "MODEL_UNPRICED", "--model-prices")
	chat(ctx, r, question("a/m", "hi")).wantFault(t, "BUDGET_EXCEEDED", `the key "boss"`)
	many := upToTen("a/m")
	many.OptionsJson = `{"n": 50}`
	chat(ctx, r, many).wantFault(t, "INVALID_REQUEST", `"n"`)
	_, err := r.Embed(ctx, &modelv1.EmbedRequest{Model: "a/m", Texts: []string{"x"}})
	outcome{err: fault.Relay(err)}.wantFault(t, "MODEL_UNPRICED", "a/m")

	chat(ctx, r, upToTen("a/m")).wantFault(t, "RATE_LIMITED", "429")
	r.wantSpent(t, 0.01)
	whole := upToTen("a/m")
	whole.Whole = true
	if got := chat(ctx, r, whole); got.err == nil || len(got.pieces) > 0 {
		t.Fatalf("got %+v", got)
	}
	r.wantSpent(t, 0.11)
	chat(ctx, r, upToTen("a/m")).wantAnswer(t, "uncounted")
	r.wantSpent(t, 0.21)

	r.limit(t, "boss", 100)
	chat(ctx, r, question("a/m", "hi")).wantAnswer(t, "ok")
	if body := string(server.Requests()[4].Body); !strings.Contains(body, `tokens":4096`) {
		t.Errorf("no limit was sent: %s", body)
	}
	r.limit(t, "boss", 0)
	chat(ctx, r, question("a/free", "hi")).wantAnswer(t, "ok")
	r.wantSpent(t, 0.22)
}
