package testenv

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/headrace-dev/headrace/internal/pki"
)

// OIDCServer is the OpenID Connect server oidc-provider. Each of its clients is in the group of its own name.
type OIDCServer struct {
	// URL is the issuer, and CA the file that its certificate is verified with.
	URL, CA string

	client  *http.Client
	process process
}

// OIDC starts a server with these clients, which lasts until the test ends.
func OIDC(t testing.TB, clients ...string) *OIDCServer {
	t.Helper()
	node, modules := Program(t, "node"), cachePath("oidc", "node_modules")
	if _, err := os.Stat(filepath.Join(modules, "oidc-provider")); err != nil {
		require(t, &MissingError{Name: "oidc"})
	}
	dir, addr := t.TempDir(), FreeAddr(t)
	authority, err := pki.OpenAuthority(dir)
	require(t, err)
	pair, err := authority.Issue("issuer", time.Hour, loopback)
	require(t, err)
	roots, err := pki.Roots(pair.CA)
	require(t, err)
	config := &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	_, port, _ := net.SplitHostPort(addr)
	s := &OIDCServer{
		URL: "https://" + addr, CA: pair.CA,
		client: &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}},
		process: process{
			program: node, dir: dir, quit: syscall.SIGKILL,
			args: append([]string{filepath.Join(Root(), "internal", "testenv", "testdata", "oidc_server.mjs"), modules, port, pair.Cert, pair.Key}, clients...),
			ready: func(ctx context.Context) error {
				conn, err := (&tls.Dialer{Config: config}).DialContext(ctx, "tcp", addr)
				if err != nil {
					return err
				}
				return conn.Close()
			},
		},
	}
	s.Start(t)
	t.Cleanup(s.Stop)
	return s
}

// Start starts a server that was stopped, with a new signing key in place of the old.
func (s *OIDCServer) Start(t testing.TB) {
	t.Helper()
	require(t, s.process.start(t.Context()))
}

// Stop kills the server. It may be called more than once.
func (s *OIDCServer) Stop() { s.process.stop() }

// Token gets a client an access token for an audience, which must be a URI.
func (s *OIDCServer) Token(t testing.TB, client, audience string) string {
	t.Helper()
	form := url.Values{"grant_type": {"client_credentials"}, "resource": {audience}}
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, s.URL+"/token", strings.NewReader(form.Encode()))
	require(t, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.SetBasicAuth(client, "secret")
	resp, err := s.client.Do(req)
	require(t, err)
	defer func() { _ = resp.Body.Close() }()
	var reply map[string]any
	require(t, json.NewDecoder(resp.Body).Decode(&reply))
	token, ok := reply["access_token"].(string)
	if !ok {
		t.Fatalf("the issuer said: %v", reply)
	}
	return token
}
