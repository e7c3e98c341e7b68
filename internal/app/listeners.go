package app

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/pprof"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/peer"
)

// endpoint is a gRPC or an HTTP server.
type endpoint interface {
	// serve blocks until stop, and then returns nil.
	serve(net.Listener) error
	// stop lets the calls in flight finish until ctx ends, and then cuts them off.
	stop(ctx context.Context)
}

type listener struct {
	flag     string
	socket   net.Listener
	endpoint endpoint
}

type listeners []listener

// add binds addr, and returns the address that it got.
func (l *listeners) add(ctx context.Context, flag, addr string, e endpoint) (string, error) {
	// An empty address would mean every interface.
	if _, _, err := net.SplitHostPort(addr); err != nil {
		return "", misconfigured("%s must be HOST:PORT, such as 127.0.0.1:0, not %q", flag, addr)
	}
	socket, err := new(net.ListenConfig).Listen(ctx, "tcp", addr)
	if err != nil {
		return "", fmt.Errorf("%s: %w", flag, err)
	}
	*l = append(*l, listener{flag, socket, e})
	return socket.Addr().String(), nil
}

// serve starts every endpoint, and calls failed if one gives up. After stop, wait says why.
func (l listeners) serve(failed func()) (wait func() error) {
	var group errgroup.Group
	for _, each := range l {
		group.Go(func() error {
			err := each.endpoint.serve(each.socket)
			if err != nil {
				failed()
			}
			return err
		})
	}
	return group.Wait
}

// of returns the listeners that these flags gave.
func (l listeners) of(flags ...string) listeners {
	return slices.DeleteFunc(slices.Clone(l), func(each listener) bool { return !slices.Contains(flags, each.flag) })
}

// abort stops without waiting for any call.
func (l listeners) abort() {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	l.stop(ctx)
}

// stop takes no more calls, and lets those in flight finish until ctx ends.
func (l listeners) stop(ctx context.Context) {
	var group sync.WaitGroup
	for _, each := range l {
		group.Go(func() {
			each.endpoint.stop(ctx)
			_ = each.socket.Close() // An endpoint that was served has closed it already.
		})
	}
	group.Wait()
}

type grpcEndpoint struct{ server *grpc.Server }

func (e grpcEndpoint) serve(socket net.Listener) error {
	if err := e.server.Serve(socket); !errors.Is(err, grpc.ErrServerStopped) {
		return err
	}
	return nil
}

func (e grpcEndpoint) stop(ctx context.Context) {
	defer context.AfterFunc(ctx, e.server.Stop)()
	e.server.GracefulStop()
}

type httpEndpoint struct{ server *http.Server }

// newHTTPEndpoint sets no limit on a whole request or reply, since uploads, waits and event streams last long.
func newHTTPEndpoint(handler http.Handler, log *slog.Logger) httpEndpoint {
	return httpEndpoint{&http.Server{
		Handler: handler,
		// The gateway tells the audit log this address, as it does that of a gRPC call.
		ConnContext: func(ctx context.Context, conn net.Conn) context.Context {
			return peer.NewContext(ctx, &peer.Peer{Addr: conn.RemoteAddr()})
		},
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}}
}

// with makes the endpoint speak TLS, unless config is nil.
func (e httpEndpoint) with(config *tls.Config) httpEndpoint {
	e.server.TLSConfig = config
	return e
}

func (e httpEndpoint) serve(socket net.Listener) error {
	serve := e.server.Serve
	if e.server.TLSConfig != nil {
		serve = func(socket net.Listener) error { return e.server.ServeTLS(socket, "", "") }
	}
	if err := serve(socket); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (e httpEndpoint) stop(ctx context.Context) {
	if e.server.Shutdown(ctx) != nil {
		_ = e.server.Close() // It can only repeat what closing the socket said.
	}
}

// profiler serves Go's profiles. It leaves out /debug/pprof/cmdline, since flags may hold secrets.
func profiler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/debug/pprof/", pprof.Index)
	mux.HandleFunc("/debug/pprof/profile", pprof.Profile)
	mux.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	mux.HandleFunc("/debug/pprof/trace", pprof.Trace)
	return mux
}
