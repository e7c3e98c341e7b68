package rpc

import (
	"cmp"
	"context"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // Without it, healthCheckConfig is ignored.
	"google.golang.org/grpc/keepalive"

	"github.com/headrace-dev/headrace/internal/pki"
)

// Dial prepares a connection to a public listener, without TLS unless options give it.
func Dial(addr string, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	retry := backoff.DefaultConfig
	retry.BaseDelay, retry.MaxDelay = 50*time.Millisecond, 2*time.Second
	return grpc.NewClient(addr, append([]grpc.DialOption{
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDisableServiceConfig(),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}]}`),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: retry, MinConnectTimeout: 5 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingInterval}),
		grpc.WithStaticStreamWindowSize(streamWindow),
		grpc.WithStaticConnWindowSize(connectionWindow),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(LargestMessage)),
	}, options...)...)
}

// DialService prepares a connection to the internal listeners of a service. It gives each call to the next
// address of the name, or of the list, whose replica answers and is not stopping. With certs nil it speaks no TLS.
func DialService(addr, service string, certs *pki.Source, options ...grpc.DialOption) (*grpc.ClientConn, error) {
	addrs, err := SplitAddrs(addr)
	if err != nil {
		return nil, err
	}
	if len(addrs) > 1 {
		options = append(options, grpc.WithResolvers(Listed(addrs))) // The first resolver of a scheme is used.
	}
	host, port, _ := net.SplitHostPort(addrs[0])
	options = append(options,
		grpc.WithResolvers(poller{cmp.Or(host, "localhost"), port, net.DefaultResolver.LookupHost}),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"round_robin": {}}], "healthCheckConfig": {"serviceName": ""}}`),
	)
	return Dial(poller{}.Scheme()+":///"+pki.DNSName(service), append(options, internalOptions(service, certs)...)...)
}

// DialReplica prepares a connection to one replica's internal listener, which it calls even while that is stopping.
func DialReplica(addr, service string, certs *pki.Source) (*grpc.ClientConn, error) {
	return Dial(addr, internalOptions(service, certs)...)
}

func internalOptions(service string, certs *pki.Source) []grpc.DialOption {
	// HTTPS_PROXY is for the way out of the cluster.
	options := []grpc.DialOption{grpc.WithNoProxy()}
	if certs != nil {
		options = append(options, grpc.WithTransportCredentials(renewed{credentials.NewTLS(nil), certs, service}))
	}
	return options
}

// renewed makes each handshake with the files as they are then; a tls.Config alone cannot change its roots.
type renewed struct {
	credentials.TransportCredentials
	certs   *pki.Source
	service string
}

func (r renewed) ClientHandshake(ctx context.Context, _ string, conn net.Conn) (net.Conn, credentials.AuthInfo, error) {
	return credentials.NewTLS(r.certs.Calling(r.service)).ClientHandshake(ctx, pki.DNSName(r.service), conn)
}

func (r renewed) Clone() credentials.TransportCredentials { return r }
