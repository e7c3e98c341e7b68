// Package proxy is a sandbox's only way out: an HTTP proxy on a Unix socket.
package proxy

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/net/netutil"
)

// Dial makes the proxy's connections.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Forward serves CONNECT and plain HTTP through dial.
func Forward(dial Dial) http.Handler {
	refuse := func(w http.ResponseWriter, _ *http.Request, err error) {
		http.Error(w, err.Error(), http.StatusBadGateway)
	}
	plain := &httputil.ReverseProxy{
		Rewrite: func(*httputil.ProxyRequest) {}, ErrorHandler: refuse, ErrorLog: log.New(io.Discard, "", 0),
		Transport: &http.Transport{DialContext: dial, DisableKeepAlives: true},
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect {
			plain.ServeHTTP(w, r)
			return
		}
		outer, err := dial(r.Context(), "tcp", r.Host)
		if err != nil {
			refuse(w, r, err)
			return
		}
		defer outer.Close()
		inner, buffered, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer inner.Close()
		_, _ = io.WriteString(inner, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			_, _ = io.Copy(outer, buffered)
			_ = outer.Close()
		}()
		_, _ = io.Copy(inner, outer)
	})
}

// Listen serves handler on a socket, in a folder that others must be unable to list, until stop is called.
func Listen(path string, handler http.Handler) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "unix", filepath.Clean(path))
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(netutil.LimitListener(listener, 64)) }()
	return func() { _ = server.Close() }, os.Chmod(path, 0o666) //nolint:gosec // A root server's sandboxes run as another user.
}
