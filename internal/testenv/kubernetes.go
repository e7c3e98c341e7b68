package testenv

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
)

// KubernetesServer is a kube-apiserver with its etcd. It validates, admits and stores objects.
// No controller or kubelet runs, so nothing comes of them.
type KubernetesServer struct {
	// URL is the API's address, "https://127.0.0.1:PORT".
	URL string
	// Kubeconfig is the path of a file that makes a client its administrator.
	Kubeconfig string

	token        string
	client       *http.Client
	etcd, server process
}

// StartKubernetes starts an API server with its data and logs in dir.
func StartKubernetes(ctx context.Context, dir string) (*KubernetesServer, error) {
	server, err := FindProgram("kube-apiserver")
	if err != nil {
		return nil, err
	}
	etcd, err := FindProgram("etcd")
	if err != nil {
		return nil, err
	}
	ports, err := freePorts(ctx, 3)
	if err != nil {
		return nil, err
	}
	if dir, err = makeDir(dir); err != nil {
		return nil, err
	}
	clients, peers := "http://"+net.JoinHostPort(loopback, ports[0]), "http://"+net.JoinHostPort(loopback, ports[1])
	s := &KubernetesServer{URL: "https://" + net.JoinHostPort(loopback, ports[2]), Kubeconfig: filepath.Join(dir, "kubeconfig"), token: rand.Text()}
	s.etcd = process{program: etcd, dir: dir, quit: syscall.SIGKILL, ready: answersOK(clients + "/health"), args: []string{
		"--data-dir=etcd-data", "--listen-client-urls=" + clients, "--advertise-client-urls=" + clients,
		"--listen-peer-urls=" + peers, "--initial-advertise-peer-urls=" + peers, "--initial-cluster=default=" + peers,
	}}
	s.server = process{program: server, dir: dir, quit: syscall.SIGKILL, ready: s.ready, args: []string{
		"--etcd-servers=" + clients, "--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + ports[2],
		"--endpoint-reconciler-type=none", // The reconciler refuses a loopback address.
		"--cert-dir=.", "--token-auth-file=tokens.csv", "--authorization-mode=RBAC", "--service-cluster-ip-range=10.96.0.0/16",
		"--service-account-issuer=" + s.URL, "--service-account-key-file=accounts.key", "--service-account-signing-key-file=accounts.key",
	}}
	if err = s.writeFiles(dir); err == nil {
		err = s.etcd.start(ctx)
	}
	if err == nil {
		err = s.server.start(ctx)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// Do sends a request as the administrator.
func (s *KubernetesServer) Do(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+s.token)
	return s.client.Do(req)
}

// Stop kills both servers. It may be called more than once.
func (s *KubernetesServer) Stop() {
	s.server.stop()
	s.etcd.stop()
}

func (s *KubernetesServer) writeFiles(dir string) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	der, err := x509.MarshalECPrivateKey(key)
	config := fmt.Appendf(nil, `{"apiVersion": "v1", "kind": "Config", "current-context": "test",
		"clusters": [{"name": "test", "cluster": {"server": %q, "certificate-authority": "apiserver.crt"}}],
		"users": [{"name": "test", "user": {"token": %q}}],
		"contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}]}`, s.URL, s.token)
	return errors.Join(err,
		os.WriteFile(filepath.Join(dir, "accounts.key"), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), 0o600),
		os.WriteFile(filepath.Join(dir, "tokens.csv"), []byte(s.token+",admin,admin,system:masters\n"), 0o600),
		os.WriteFile(s.Kubeconfig, config, 0o600))
}

// ready also learns the certificate, which the server makes as it starts.
func (s *KubernetesServer) ready(ctx context.Context) error {
	certificate, err := os.ReadFile(filepath.Join(s.server.dir, "apiserver.crt"))
	if err != nil {
		return err
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(certificate)
	s.client = &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}}}
	defer s.client.CloseIdleConnections()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, s.URL+"/readyz", http.NoBody)
	if err != nil {
		return err
	}
	resp, err := s.Do(req)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode != http.StatusOK {
		return errors.New("/readyz: " + resp.Status)
	}
	return nil
}
