package testenv

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/gofrs/flock"
)

const natsModule = "github.com/nats-io/nats-server/v2"

// NATSServer is a nats-server process with JetStream.
type NATSServer struct {
	// URL is the address for clients, "nats://127.0.0.1:PORT".
	URL string

	store   string
	process process
}

// NATS starts a NATS server that lasts until the test ends. It needs only Go,
// so it never skips the test.
func NATS(t testing.TB) *NATSServer {
	t.Helper()
	server, err := StartNATS(t.Context(), t.TempDir())
	require(t, err)
	t.Cleanup(server.Stop)
	return server
}

// StartNATS starts a NATS server with its store and log under dir. The first
// call builds the version that go.mod names into .cache/bin.
func StartNATS(ctx context.Context, dir string) (*NATSServer, error) {
	ports, err := freePorts(ctx, 2)
	if err != nil {
		return nil, err
	}
	s, err := newNATS(ctx, dir, ports[0], ports[1])
	if err != nil {
		return nil, err
	}
	if err := s.process.start(ctx); err != nil {
		return nil, err
	}
	return s, nil
}

// newNATS prepares a server with two ports and more arguments.
func newNATS(ctx context.Context, dir, clients, monitoring string, more ...string) (*NATSServer, error) {
	program, err := buildNATS(ctx)
	if err != nil {
		return nil, fmt.Errorf("build nats-server: %w", err)
	}
	if dir, err = makeDir(dir); err != nil {
		return nil, err
	}
	store := filepath.Join(dir, "nats-store")
	return &NATSServer{
		URL:   "nats://" + net.JoinHostPort(loopback, clients),
		store: store,
		process: process{
			program: program,
			args:    append([]string{"--addr", loopback, "--port", clients, "--http_port", monitoring, "--jetstream", "--store_dir", store}, more...),
			dir:     dir,
			quit:    syscall.SIGKILL,
			ready:   answersOK("http://" + net.JoinHostPort(loopback, monitoring) + "/healthz"),
		},
	}, nil
}

// Wipe kills the server, deletes its store, and returns when an empty server is
// ready on the same port.
func (s *NATSServer) Wipe() error {
	s.process.stop()
	if err := os.RemoveAll(s.store); err != nil {
		return fmt.Errorf("delete the NATS store: %w", err)
	}
	return s.process.start(context.Background())
}

// Stop kills the server. It may be called more than once.
func (s *NATSServer) Stop() {
	s.process.stop()
}

// buildNATS returns the path of the server, building it if need be. A lock lets
// the test processes of several packages share one build.
func buildNATS(ctx context.Context) (string, error) {
	version, err := runGo(ctx, "list", "-m", "-f", "{{.Version}}", natsModule)
	if err != nil {
		return "", err
	}
	bin, err := makeDir(cachePath("bin"))
	if err != nil {
		return "", err
	}
	program := filepath.Join(bin, "nats-server-"+version)
	lock := flock.New(program + ".lock")
	if _, err := lock.TryLockContext(ctx, pollInterval); err != nil {
		return "", err
	}
	defer func() { _ = lock.Unlock() }()

	if _, err := os.Stat(program); err == nil {
		return program, nil
	}
	if _, err := runGo(ctx, "build", "-o", program+".part", natsModule); err != nil {
		return "", err
	}
	return program, os.Rename(program+".part", program)
}

func runGo(ctx context.Context, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = Root()
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, &stderr)
	}
	return strings.TrimSpace(string(out)), nil
}
