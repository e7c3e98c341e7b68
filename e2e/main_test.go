package e2e

import (
	"context"
	"flag"
	"log"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	_ "github.com/headrace-dev/headrace/internal/cli" // So that a change to the binary voids go test's cached result.
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
)

// patience ends a test that waits for something that never comes.
const patience = 2 * time.Minute

// suite holds what outlasts a test. Each part is made when a test first needs it.
var suite struct {
	dir string

	mu    sync.Mutex
	stops []func()
}

var binary = sync.OnceValues(func() (string, error) {
	return deploy.Build(context.Background(), suite.dir)
})

var postgres = sync.OnceValues(func() (*testenv.PostgresServer, error) {
	server, err := testenv.StartPostgres(context.Background(), suite.dir)
	if err == nil {
		atExit(server.Stop)
	}
	return server, err
})

func TestMain(m *testing.M) {
	// Most tests wait for a lease or for another process, so more run at once than there are cores. -parallel overrides this.
	err := flag.Set("test.parallel", "6")
	if err == nil {
		suite.dir, err = os.MkdirTemp("", "headrace-e2e-")
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(suite.dir)
	m.Run()
	for _, stop := range slices.Backward(suite.stops) {
		stop()
	}
}

func atExit(stop func()) {
	suite.mu.Lock()
	defer suite.mu.Unlock()
	suite.stops = append(suite.stops, stop)
}

func testContext(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}
