package chaos

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	_ "github.com/headrace-dev/headrace/internal/cli" // So that a change to the binary voids go test's cached result.
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

var (
	seed = flag.Uint64("seed", 1, "what decides the orders, the faults and their sequence")
	full = flag.Bool("full", false, "make 10,000 runs, and freeze services until their callers hang up")
)

var services = []string{"flow-registry", "model-gateway", "retrieval", "guardrail", "code-sandbox", "executor", "gateway"}

var buildDir string

var binary = sync.OnceValues(func() (string, error) { return deploy.Build(context.Background(), buildDir) })

func TestMain(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "headrace-chaos-"); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// stage is two replicas of every service, the servers under them, and the outside.
type stage struct {
	*deploy.Deployment
	postgres *testenv.PostgresServer
	nats     *testenv.NATSCluster
	outside  *outside
	// These spread their calls over the gateways.
	runs      executorv1.RunServiceClient
	approvals executorv1.ApprovalServiceClient
}

func newStage(t *testing.T, answerTime time.Duration, flags ...string) *stage {
	testenv.Sandbox(t)
	s := &stage{postgres: testenv.Postgres(t), nats: testenv.ClusterOfNATS(t), outside: newOutside(t, answerTime)}
	program, err := binary()
	must(t, err)
	s.Deployment, err = deploy.Start(t.Context(), deploy.Config{
		Binary: program, Dir: t.ArtifactDir(), DatabaseURL: s.postgres.NewDatabase(t), NATSURL: s.nats.URL, Split: true, Balanced: true, Replicas: 2,
		Flags: append(flags, "--model=openai/chaos", "--egress-allow=127.0.0.1"),
		Env:   []string{"OPENAI_BASE_URL=" + s.outside.url + "/v1", "OPENAI_API_KEY=none"},
	})
	must(t, err)
	t.Cleanup(s.Stop)

	var gateways []string
	for _, p := range s.Of("gateway") {
		gateways = append(gateways, p.GRPCAddr)
	}
	balanced, err := rpc.Dial("replicas:///gateway", grpc.WithResolvers(rpc.Listed(gateways)), grpc.WithNoProxy())
	must(t, err)
	t.Cleanup(func() { balanced.Close() })
	conn := rpc.WithKey(balanced, s.AdminKey)
	s.runs, s.approvals = executorv1.NewRunServiceClient(conn), executorv1.NewApprovalServiceClient(conn)
	s.furnish(t, conn)
	return s
}

func (s *stage) furnish(t *testing.T, conn grpc.ClientConnInterface) {
	flows := &registryv1.PublishRequest{}
	for _, p := range allPlans() {
		flows.Sources = append(flows.Sources, &flowv1.Source{Filename: p.name() + ".yaml", Text: p.flow(s.outside.url)})
	}
	_, err := registryv1.NewDefinitionServiceClient(conn).Publish(t.Context(), flows)
	must(t, err)
	stock := &retrievalv1.IngestRequest{Name: "stock"}
	for i := range shelves {
		stock.Documents = append(stock.Documents, &retrievalv1.Source{Id: fmt.Sprint(i), Text: passage(i)})
	}
	_, err = retrievalv1.NewRetrievalServiceClient(conn).Ingest(t.Context(), stock)
	must(t, err)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// pause paces the load and the faults, and reports false if ctx ended first. No check depends on it.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}
