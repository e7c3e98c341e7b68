package egress

import (
	"context"
	"net"
	"net/http"
	"time"
)

// idleConnections lets thousands of concurrent HTTP/1 calls to one host each find their connection again.
const idleConnections = 8192

// Trusted returns a new transport without a guard, for addresses from the operator's own
// configuration. It follows HTTPS_PROXY, HTTP_PROXY and NO_PROXY. Keep it, since it holds the connections.
func Trusted() *http.Transport {
	dialer := newDialer()
	transport := newTransport(dialer.DialContext)
	transport.Proxy = http.ProxyFromEnvironment
	return transport
}

func newDialer() net.Dialer {
	return net.Dialer{Timeout: 15 * time.Second, KeepAlive: 30 * time.Second}
}

func newTransport(dial func(ctx context.Context, network, address string) (net.Conn, error)) *http.Transport {
	return &http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           idleConnections,
		MaxIdleConnsPerHost:    idleConnections,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    15 * time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		// Many calls share an HTTP/2 connection, so a dead one has to be noticed.
		HTTP2: &http.HTTP2Config{SendPingTimeout: time.Minute},
	}
}
