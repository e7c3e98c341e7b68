package e2e

import (
	"context"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/deploy"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// shape is a type of deployment.
type shape string

const (
	embedded shape = "embedded"
	cluster  shape = "cluster"
)

// shortLease keeps takeovers quick, and still leaves a busy machine time for its heartbeats.
const shortLease = 2 * time.Second

var withShortLease = "--lease=" + shortLease.String()

// platform is a deployment with the servers under it.
type platform struct {
	*deploy.Deployment
	shape shape
	dir   string
	// These are empty in the embedded deployment.
	databaseURL string
	nats        *testenv.NATSServer
}

var sharedPlatforms = map[shape]func() (*platform, error){embedded: lazily(embedded), cluster: lazily(cluster)}

func lazily(s shape) func() (*platform, error) {
	return sync.OnceValues(func() (*platform, error) {
		ctx, cancel := context.WithTimeout(context.Background(), 5*patience) // The first build may be a cold one.
		defer cancel()
		return s.launch(ctx, deploy.Config{Flags: usualFlags()}, atExit)
	})
}

// usualFlags make the scripted server the default model, and let flows reach the tests' listeners.
func usualFlags(more ...string) []string {
	return append([]string{"--model=openai/" + scripted.Model, "--egress-allow=127.0.0.1"}, more...)
}

// eachShape runs test for both deployments, beside the other tests.
func eachShape(t *testing.T, test func(*testing.T, shape)) {
	t.Parallel()
	for _, s := range []shape{embedded, cluster} {
		t.Run(string(s), func(t *testing.T) {
			t.Parallel()
			test(t, s)
		})
	}
}

// inBoth runs test in a fresh workspace of each shared deployment.
func inBoth(t *testing.T, test func(*testing.T, *workspace), script ...scripted.Entry) {
	eachShape(t, func(t *testing.T, s shape) { test(t, s.shared(t).workspace(t, script...)) })
}

// shared returns the deployment that tests must not disturb.
func (s shape) shared(t *testing.T) *platform {
	t.Helper()
	s.require(t)
	p, err := sharedPlatforms[s]()
	check(t, err)
	return p
}

// own starts a deployment for one test, with the usual flags and these.
func (s shape) own(t *testing.T, flags ...string) *platform {
	t.Helper()
	return s.ownWith(t, deploy.Config{Flags: usualFlags(flags...)})
}

// ownWith starts a deployment for one test. Its logs are shown if the test fails.
func (s shape) ownWith(t *testing.T, cfg deploy.Config) *platform {
	t.Helper()
	s.require(t)
	_, err := binary()
	check(t, err)
	p, err := s.launch(testContext(t), cfg, t.Cleanup)
	check(t, err)
	t.Cleanup(func() {
		for _, process := range p.Processes {
			if log := process.LogTail(); t.Failed() && log != "" {
				t.Logf("%s logged:\n%s", process.Name, log)
			}
		}
	})
	return p
}

func (s shape) require(t *testing.T) {
	t.Helper()
	if s == cluster {
		testenv.Program(t, "postgres")
	}
}

// launch fills in what cfg lacks for this shape, starts it, and hands later whatever must be undone.
func (s shape) launch(ctx context.Context, cfg deploy.Config, later func(func())) (_ *platform, err error) {
	if cfg.Binary, err = binary(); err != nil {
		return nil, err
	}
	if cfg.Dir, err = os.MkdirTemp(suite.dir, string(s)); err != nil {
		return nil, err
	}
	p := &platform{shape: s, dir: cfg.Dir, databaseURL: cfg.DatabaseURL}
	if s == cluster {
		if err := p.startServers(ctx); err != nil {
			return nil, err
		}
		later(p.nats.Stop)
		cfg.DatabaseURL, cfg.NATSURL, cfg.Split, cfg.Replicas = p.databaseURL, p.nats.URL, true, 2
	}
	if p.Deployment, err = deploy.Start(ctx, cfg); err != nil {
		return nil, err
	}
	later(p.Stop)
	return p, nil
}

func (p *platform) startServers(ctx context.Context) (err error) {
	if p.databaseURL == "" {
		server, err := postgres()
		if err != nil {
			return err
		}
		if p.databaseURL, err = server.CreateDatabase(ctx); err != nil {
			return err
		}
	}
	p.nats, err = testenv.StartNATS(ctx, p.dir)
	return err
}

// replica counts round, so that a test can alternate between replicas even where there is one.
func (p *platform) replica(i int) *deploy.Replica { return p.Replicas[i%len(p.Replicas)] }

// crash kills every executor, and then starts them again.
func (p *platform) crash(t *testing.T) {
	t.Helper()
	for _, replica := range p.Replicas {
		replica.Executor.Kill()
	}
	for _, replica := range p.Replicas {
		check(t, replica.Revive(testContext(t)))
	}
}

// drain stops every process with SIGTERM, callers first. After it, nothing more can happen.
func (p *platform) drain(t *testing.T) {
	t.Helper()
	for _, process := range slices.Backward(p.Processes) {
		check(t, process.Terminate())
		check(t, process.Wait(testContext(t)))
	}
}
