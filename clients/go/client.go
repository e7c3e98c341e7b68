// Package headrace runs flows on a Headrace server. It is a thin layer over the generated gRPC
// stubs that repeats calls safely, resumes streams and keeps values exact.
package headrace

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
)

// pingInterval finds a server that has frozen, and keeps an idle stream open through proxies.
const pingInterval = 20 * time.Second

// Config says where the server is. An empty field takes the variable that the command line reads.
type Config struct {
	// Server is the gRPC address as HOST:PORT: HEADRACE_SERVER, or else 127.0.0.1:9090.
	Server string
	// Key is an API key or an OIDC token: HEADRACE_API_KEY.
	Key string
	// TLS is "on", "off" or "auto": HEADRACE_SERVER_TLS, or else "auto", which is TLS unless the server is on loopback and there is no CA.
	TLS string
	// CA is the PEM file that the server is verified against: HEADRACE_SERVER_CA, or else the system's roots.
	CA string
	// Patience bounds the sum of the pauses between a call's attempts. Zero is a minute, and a negative one repeats nothing.
	Patience time.Duration
	// DialOptions are added to the client's own.
	DialOptions []grpc.DialOption
}

// Client is safe for concurrent use. Its methods return an [*Error] when a call fails.
type Client struct {
	// Conn sends the key with every call, and serves any generated stub.
	Conn *grpc.ClientConn
	// These are generated stubs on Conn. They repeat nothing.
	Runs      executorv1.RunServiceClient
	Approvals executorv1.ApprovalServiceClient
	Files     executorv1.FileServiceClient

	patience time.Duration
	// reached is set once the server has answered.
	reached atomic.Bool
}

// Connect checks cfg and returns a client, which dials at its first call.
func Connect(cfg Config) (*Client, error) {
	server := setting(cfg.Server, "HEADRACE_SERVER", "127.0.0.1:9090")
	host, port, err := net.SplitHostPort(server)
	if err != nil || host == "" || port == "" || strings.Contains(server, "/") {
		return nil, fmt.Errorf("headrace: the server %q is not HOST:PORT, such as 127.0.0.1:9090", server)
	}
	key := setting(cfg.Key, "HEADRACE_API_KEY", "")
	if key == "" || strings.ContainsFunc(key, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("headrace: the key is missing or malformed; give one, or set HEADRACE_API_KEY")
	}
	transport, err := security(host, setting(cfg.TLS, "HEADRACE_SERVER_TLS", "auto"), setting(cfg.CA, "HEADRACE_SERVER_CA", ""))
	if err != nil {
		return nil, fmt.Errorf("headrace: %w", err)
	}
	redial := backoff.DefaultConfig
	redial.BaseDelay, redial.MaxDelay = firstPause, longestPause
	conn, err := grpc.NewClient("dns:///"+server, append([]grpc.DialOption{
		grpc.WithTransportCredentials(transport),
		grpc.WithPerRPCCredentials(bearer(key)),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: redial, MinConnectTimeout: pingInterval}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingInterval}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	}, cfg.DialOptions...)...)
	if err != nil {
		return nil, fmt.Errorf("headrace: %w", err)
	}
	return &Client{
		Conn:      conn,
		Runs:      executorv1.NewRunServiceClient(conn),
		Approvals: executorv1.NewApprovalServiceClient(conn),
		Files:     executorv1.NewFileServiceClient(conn),
		patience:  cmp.Or(cfg.Patience, time.Minute),
	}, nil
}

// Close ends the calls in flight. Their runs go on.
func (c *Client) Close() error { return c.Conn.Close() }

func setting(given, variable, usual string) string {
	return cmp.Or(strings.TrimSpace(given), strings.TrimSpace(os.Getenv(variable)), usual)
}

// security sends a key off the machine in clear only when told to.
func security(host, mode, ca string) (credentials.TransportCredentials, error) {
	local := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
	switch {
	case mode != "on" && mode != "off" && mode != "auto":
		return nil, fmt.Errorf("TLS must be on, off or auto, not %q", mode)
	case mode == "off" && ca != "":
		return nil, errors.New("a CA has no use with TLS off; leave one out")
	case mode == "off", mode == "auto" && local && ca == "":
		return insecure.NewCredentials(), nil
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		pem, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("read the CA: %w", err)
		}
		if config.RootCAs = x509.NewCertPool(); !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", ca)
		}
	}
	return credentials.NewTLS(config), nil
}

type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
