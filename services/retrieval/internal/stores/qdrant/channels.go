package qdrant

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
)

const (
	mostChannels = 256
	restPort     = "6333"
)

// Channels keeps a gRPC channel to each origin in recent use. A channel holds no secret: each call brings its own.
type Channels struct {
	guard      *egress.Guard
	replyBytes int
	mu         sync.Mutex
	open       *simplelru.LRU[string, *channel]
}

type channel struct {
	*grpc.ClientConn

	// denied is the guard's refusal of the latest dial, of which gRPC keeps only the text.
	denied atomic.Pointer[fault.Error]
}

// NewChannels returns channels that dial through guard and take replies of up to replyBytes.
func NewChannels(guard *egress.Guard, replyBytes int) *Channels {
	open, _ := simplelru.NewLRU(mostChannels, func(_ string, ch *channel) { _ = ch.Close() }) // It fails for a size below 1 alone.
	return &Channels{guard: guard, replyBytes: replyBytes, open: open}
}

// Close ends every channel.
func (c *Channels) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open.Purge()
}

func (c *Channels) get(conn *connection.Connection) (*channel, error) {
	origin := connection.Origin(conn.BaseURL)
	c.mu.Lock()
	defer c.mu.Unlock()
	if ch, ok := c.open.Get(origin); ok {
		return ch, nil
	}
	scheme, address, _ := strings.Cut(origin, "://")
	security := insecure.NewCredentials()
	if scheme == "https" {
		security = credentials.NewTLS(&tls.Config{MinVersion: tls.VersionTLS12})
	}
	reconnect := backoff.DefaultConfig
	reconnect.BaseDelay, reconnect.MaxDelay = 100*time.Millisecond, time.Second
	ch := &channel{}
	var err error
	// With passthrough the guard gets the host's name, and resolves it itself.
	ch.ClientConn, err = grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(security),
		grpc.WithNoProxy(),
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) {
			socket, err := c.guard.DialContext(ctx, "tcp", address)
			denied, _ := errors.AsType[*fault.Error](err)
			ch.denied.Store(denied)
			return socket, err
		}),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: 15 * time.Second}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 20 * time.Second, Timeout: 10 * time.Second}),
		grpc.WithIdleTimeout(90*time.Second),
		grpc.WithMaxHeaderListSize(1<<20),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(c.replyBytes)),
	)
	if err != nil {
		return nil, err
	}
	c.open.Add(origin, ch)
	return ch, nil
}

// caller is what the client's stubs call through, for one connection.
type caller struct {
	channels *Channels
	conn     *connection.Connection
}

func (c caller) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	header, outgoing := http.Header{}, metadata.MD{}
	c.conn.Authorize(header)
	for name, values := range header {
		outgoing.Set(name, values...)
	}
	// This replaces the metadata of ctx, which is for Headrace's own services.
	return remote.Retry(metadata.NewOutgoingContext(ctx, outgoing), func(ctx context.Context) error {
		ch, err := c.channels.get(c.conn)
		if err != nil {
			return err
		}
		if err = ch.Invoke(ctx, method, request, reply, options...); err == nil {
			return nil
		}
		if denied := ch.denied.Load(); denied != nil {
			return denied
		}
		return c.refusal(status.Convert(err))
	})
}

func (caller) NewStream(context.Context, *grpc.StreamDesc, string, ...grpc.CallOption) (grpc.ClientStream, error) {
	return nil, errors.ErrUnsupported
}

func (c caller) refusal(failure *status.Status) error {
	code, message := failure.Code(), failure.Message()
	switch {
	case code == codes.NotFound:
		return fmt.Errorf("%w: %s", remote.ErrMissing, message)
	case code == codes.ResourceExhausted && strings.HasPrefix(message, "grpc: received message"):
		// Only the text tells gRPC's own cap from the server's rate limit.
		return egress.TooLarge(c.channels.replyBytes)
	case code == codes.Canceled || code == codes.DeadlineExceeded:
		code = codes.Unavailable
	}
	if c.conn.BaseURL.Port() == restPort {
		message = "base_url needs the gRPC port, usually 6334: " + message
	}
	return remote.Refuse(code, "%s: %s", failure.Code(), message)
}
