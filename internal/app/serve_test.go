package app

import (
	"context"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
)

const echoFlow = "name: echo\nnodes:\n  - {name: Start, start: {}}\n  - {name: Done, output: {}}\n"

func testConfig(t *testing.T) ServerConfig {
	cfg := DefaultServerConfig()
	cfg.DataDir, cfg.HTTPAddr, cfg.GRPCAddr = filepath.Join(t.TempDir(), "data"), "127.0.0.1:0", "127.0.0.1:0"
	return cfg
}

// start returns a server that is ready, and a function that stops it before the test ends.
func start(t *testing.T, cfg ServerConfig) (Ready, func()) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	announced, ended := make(chan Ready, 1), make(chan error, 1)
	go func() {
		ended <- Serve(ctx, cfg, slog.New(slog.NewTextHandler(t.Output(), nil)), func(r Ready) { announced <- r })
	}()
	select {
	case ready := <-announced:
		stop := sync.OnceFunc(func() {
			cancel()
			if err := <-ended; err != nil {
				t.Errorf("stop: %v", err)
			}
		})
		t.Cleanup(stop)
		return ready, stop
	case err := <-ended:
		cancel()
		t.Fatalf("start: %v", err)
		return Ready{}, nil
	}
}

func dial(t *testing.T, addr, key string) grpc.ClientConnInterface {
	t.Helper()
	conn, err := rpc.Dial(addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return rpc.WithKey(conn, key)
}

func wantHTTP(t *testing.T, url, key string, code int, part string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+url, nil)
	req.Header.Set("Authorization", "Bearer "+key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if body, _ := io.ReadAll(resp.Body); resp.StatusCode != code || !strings.Contains(string(body), part) {
		t.Errorf("GET %s: %d %s", url, resp.StatusCode, body)
	}
}

// wantWholeAPI checks that one server answers for every service, to the right key only.
func wantWholeAPI(t *testing.T, server Ready, key string) {
	t.Helper()
	ctx, conn := t.Context(), dial(t, server.GRPCAddr, key)
	if _, err := registryv1.NewDefinitionServiceClient(conn).Publish(ctx, &registryv1.PublishRequest{Sources: []*flowv1.Source{{Text: echoFlow}}}); err != nil {
		t.Fatal(err)
	}
	request := &executorv1.StartRunRequest{Flow: "echo", InputJson: `"hi"`, Wait: true}
	run, err := executorv1.NewRunServiceClient(conn).StartRun(ctx, request)
	if err != nil || run.GetOutput().GetStringValue() != "hi" {
		t.Fatalf("got %v, %v", run, err)
	}
	wantHTTP(t, server.HTTPAddr+"/v1/runs/"+run.GetId(), key, http.StatusOK, `"output":"hi"`)
	wantHTTP(t, server.HTTPAddr+"/v1/runs/"+run.GetId(), "wrong", http.StatusUnauthorized, "")
	wantHTTP(t, server.HTTPAddr+"/readyz", "", http.StatusOK, "ok")

	for _, wrong := range []string{"", "wrong"} {
		if _, err := executorv1.NewRunServiceClient(dial(t, server.GRPCAddr, wrong)).StartRun(ctx, request); status.Code(err) != codes.Unauthenticated {
			t.Errorf("with the key %q: %v", wrong, err)
		}
	}
	if _, err := registryv1.NewLookupServiceClient(conn).OpenConnection(ctx, &registryv1.OpenConnectionRequest{}); status.Code(err) != codes.Unimplemented {
		t.Errorf("the look-up service is public: %v", err)
	}
	health, err := healthv1.NewHealthClient(conn).Check(ctx, &healthv1.HealthCheckRequest{Service: executorv1.RunService_ServiceDesc.ServiceName})
	if health.GetStatus() != healthv1.HealthCheckResponse_SERVING {
		t.Errorf("health: %v, %v", health, err)
	}
}

func TestOneProcess(t *testing.T) {
	cfg := testConfig(t)
	cfg.PprofAddr = "127.0.0.1:0"
	first, stop := start(t, cfg)
	wantWholeAPI(t, first, first.AdminKey)
	wantHTTP(t, first.PprofAddr+"/debug/pprof/heap?debug=1", "", http.StatusOK, "heap profile")
	wantHTTP(t, first.PprofAddr+"/debug/pprof/cmdline", "", http.StatusNotFound, "")
	if first.InternalAddr != "" {
		t.Errorf("it listens for other services on %s", first.InternalAddr)
	}

	// What is here now is what a kill would leave.
	err := filepath.WalkDir(cfg.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if info, err := entry.Info(); err == nil && info.Mode().Perm()&0o077 != 0 || strings.Contains(entry.Name(), "nats") {
			t.Errorf("%s is not private, or should not be there", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}

	stop()
	second, _ := start(t, cfg)
	if second.AdminKey != "" {
		t.Error("the second start made another admin key")
	}
	wantHTTP(t, second.HTTPAddr+"/v1/flows/echo", first.AdminKey, http.StatusOK, "echo")
}

func TestABusyPortDoesNotCostTheAdminKey(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	cfg := testConfig(t)
	cfg.HTTPAddr = busy.Addr().String()
	err = Serve(t.Context(), cfg, slog.New(slog.DiscardHandler), func(Ready) { t.Fatal("it started") })
	if err == nil || !strings.Contains(err.Error(), "--http-addr") {
		t.Errorf("got %v", err)
	}
	busy.Close()
	cfg.HTTPAddr = "127.0.0.1:0"
	if ready, _ := start(t, cfg); ready.AdminKey == "" {
		t.Error("the first start that succeeded made no admin key")
	}
}

func TestAProcessForEachTarget(t *testing.T) {
	cfg := testConfig(t)
	cfg.DatabaseURL, cfg.NATSURL = testenv.Postgres(t).NewDatabase(t), testenv.NATS(t).URL
	cfg.ClusterSecret, cfg.InternalAddr = "shared", "127.0.0.1:0"
	var ready Ready
	var key string
	for _, each := range table() {
		cfg.Targets = []string{each.name}
		ready, _ = start(t, cfg)
		key += ready.AdminKey
		if each.addr != nil {
			*each.addr(&cfg) = ready.InternalAddr
			wantHTTP(t, ready.HTTPAddr+"/readyz", "", http.StatusOK, "ok")
			wantHTTP(t, ready.HTTPAddr+"/v1/runs", key, http.StatusNotFound, "")
		}
	}
	wantWholeAPI(t, ready, key)

	if _, err := registryv1.NewKeyServiceClient(dial(t, cfg.RegistryAddr, key)).ListKeys(t.Context(), &registryv1.ListKeysRequest{}); err == nil {
		t.Error("the internal listener took a call without the cluster secret")
	}
}
