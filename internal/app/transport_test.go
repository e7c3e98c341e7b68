package app

import (
	"crypto/rand"
	"crypto/tls"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	registryv1 "github.com/headrace-dev/headrace/gen/headrace/registry/v1"
	sandboxv1 "github.com/headrace-dev/headrace/gen/headrace/sandbox/v1"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/pki"
	"github.com/headrace-dev/headrace/internal/rpc"
	"github.com/headrace-dev/headrace/internal/testenv"
)

func issue(t *testing.T, dir, name string, hosts ...string) pki.Files {
	t.Helper()
	authority, err := pki.OpenAuthority(dir)
	if err != nil {
		t.Fatal(err)
	}
	files, err := authority.Issue(name, time.Hour, hosts...)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// This calls only the check, so nothing is bound or dialled even if that is broken.
func TestWhatMayGoBeyondLoopback(t *testing.T) {
	hosted, _ := selectTargets([]string{sandboxTarget})
	mutual := pki.Files{Cert: "c", Key: "k", CA: "a"}
	for _, c := range []struct {
		want   string
		change func(*ServerConfig)
	}{
		{"", func(c *ServerConfig) {
			c.InternalAddr, c.RegistryAddr, c.PprofAddr = "[::1]:1", "localhost:1", "127.0.0.2:1"
		}},
		{"", func(c *ServerConfig) {
			c.InternalAddr, c.RegistryAddr, c.InternalTLS, c.ClusterSecret = ":1", "registry.invalid:1", mutual, ""
		}},
		{"--internal-addr beyond loopback needs", func(c *ServerConfig) { c.InternalAddr = ":1" }},
		{"--internal-addr beyond loopback needs", func(c *ServerConfig) { c.InternalAddr = "0.0.0.0:1" }},
		{"--internal-addr beyond loopback needs", func(c *ServerConfig) { c.InternalAddr = "[::]:1" }},
		{"--internal-addr beyond loopback needs", func(c *ServerConfig) { c.InternalAddr = "localhost.invalid:1" }},
		{"--registry-addr beyond loopback needs", func(c *ServerConfig) { c.RegistryAddr = "registry.invalid:1" }},
		{"--registry-addr beyond loopback needs", func(c *ServerConfig) { c.RegistryAddr = "127.0.0.1:1, registry.invalid:1" }},
		{"--sandbox-advertise-addr beyond", func(c *ServerConfig) { c.Sandbox.Addr = "sandbox.invalid:1" }},
		{"--pprof-addr must be on loopback", func(c *ServerConfig) { c.PprofAddr, c.InternalTLS = ":1", mutual }},
		{"--internal-tls-ca go together", func(c *ServerConfig) { c.InternalTLS.Cert, c.InternalTLS.Key = "c", "k" }},
		{"--tls-key go together", func(c *ServerConfig) { c.TLS.Cert = "c" }},
	} {
		cfg := DefaultServerConfig()
		cfg.RegistryAddr, cfg.ClusterSecret = "127.0.0.1:1", "s"
		c.change(&cfg)
		if err := cfg.checkCluster(hosted); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestAProcessNeedsACertificateForEachOfItsTargets(t *testing.T) {
	cfg := testConfig(t)
	cfg.InternalTLS = issue(t, t.TempDir(), "one", pki.DNSName(registryTarget))
	err := Serve(t.Context(), cfg, slog.New(slog.DiscardHandler), func(Ready) { t.Fatal("it started") })
	if fault.Reason(err) != "INVALID_CONFIG" || !strings.Contains(err.Error(), "lacks the DNS name model-gateway.headrace.internal") {
		t.Errorf("got %v", err)
	}
}

func TestPublicListenersFollowTheirCertificate(t *testing.T) {
	cfg, dir := testConfig(t), t.TempDir()
	cfg.TLS = issue(t, dir, "public", "127.0.0.1")
	cfg.TLS.CA = ""
	server, _ := start(t, cfg)
	wantHTTP(t, server.HTTPAddr+"/v1/me", "", http.StatusBadRequest, "HTTPS")

	// Each name is in a certificate that was written while the server ran.
	for _, name := range []string{"first.test", "second.test"} {
		roots, _ := pki.Roots(issue(t, dir, "public", name).CA)
		config := &tls.Config{RootCAs: roots, ServerName: name}
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "https://"+server.HTTPAddr+"/v1/me", nil)
		req.Header.Set("Authorization", "Bearer "+server.AdminKey)
		transport := &http.Transport{TLSClientConfig: config.Clone(), ForceAttemptHTTP2: true}
		resp, err := transport.RoundTrip(req)
		if err != nil || resp.StatusCode != http.StatusOK || resp.ProtoMajor != 2 {
			t.Fatalf("got %v, %v", resp, err)
		}
		resp.Body.Close()
		transport.CloseIdleConnections()

		conn, err := rpc.Dial(server.GRPCAddr, grpc.WithTransportCredentials(credentials.NewTLS(config)))
		if err != nil {
			t.Fatal(err)
		}
		if me, err := registryv1.NewKeyServiceClient(rpc.WithKey(conn, server.AdminKey)).GetMe(t.Context(), &registryv1.GetMeRequest{}); me.GetName() != "admin" {
			t.Errorf("got %v, %v", me, err)
		}
		conn.Close()
	}
}

func TestSandboxReplicasAgreeOnASessionKey(t *testing.T) {
	dir := t.TempDir()
	shared, own := issue(t, dir, "shared"), issue(t, dir, "own")
	key := func(files pki.Files, given string) string {
		certs, err := pki.Watch(files, pki.Unexpired, nil)
		if err != nil {
			t.Fatal(err)
		}
		key, err := (&process{certs: certs, cfg: ServerConfig{SandboxSessionKey: given}}).sessionKey()
		if err != nil {
			t.Fatal(err)
		}
		return key
	}
	if first := key(shared, ""); first != key(shared, "") || first == key(own, "") || key(shared, "k") != key(own, "k") {
		t.Error("the key must follow the flag, or else the pair")
	}
}

func TestSandboxReplicasPassSessionsOnOverMTLS(t *testing.T) {
	dir, cfg := t.TempDir(), testConfig(t)
	cfg.Sandbox.Bubblewrap, cfg.Sandbox.Python, cfg.Sandbox.Node = testenv.Sandbox(t)
	serve := func(target, database string) Ready {
		cfg.Targets, cfg.DatabaseURL, cfg.InternalAddr = []string{target}, database, testenv.FreeAddr(t)
		cfg.InternalTLS, cfg.SandboxSessionKey = issue(t, dir, rand.Text(), pki.DNSName(target)), "shared"
		ready, _ := start(t, cfg)
		return ready
	}
	registry := serve(registryTarget, testenv.Postgres(t).NewDatabase(t))
	cfg.RegistryAddr = registry.InternalAddr
	replica := func() sandboxv1.SandboxServiceClient {
		return sandboxv1.NewSandboxServiceClient(dial(t, serve(sandboxTarget, "").GRPCAddr, registry.AdminKey))
	}
	session, err := replica().StartSession(t.Context(), &sandboxv1.StartSessionRequest{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := replica().ListFiles(t.Context(), &sandboxv1.ListFilesRequest{SessionId: session.GetSessionId()}); err != nil {
		t.Error(err)
	}
}
