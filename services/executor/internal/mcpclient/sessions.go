package mcpclient

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/headrace-dev/headrace/internal/value"
)

const (
	// idleFor outlasts a slow model call between two rounds of tools.
	idleFor      = 2 * time.Minute
	mostSessions = 1024
)

// Sessions keeps one session for each run, server and set of credentials, until it has been idle for a while.
// The zero value is ready. Its methods fail with a fault, or with their context's cause.
type Sessions struct {
	mu   sync.Mutex
	kept map[sessionKey]*session
}

type sessionKey struct{ workspace, run, address, headers string }

type session struct {
	key sessionKey
	// opening is held while open is read or set.
	opening chan struct{}
	open    *mcp.ClientSession
	// Sessions.mu guards these.
	users int
	idle  *time.Timer
}

type work func(context.Context, *mcp.ClientSession) (value.Value, error)

// use returns as soon as ctx ends, while the SDK may go on to tell a server that hangs about it.
func (p *Sessions) use(ctx context.Context, server Server, do work) (value.Value, error) {
	var (
		v    value.Value
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		defer func() {
			if cause := recover(); cause != nil {
				err = server.explain(fmt.Errorf("its reply cannot be read: %v", cause), outcome{})
			}
		}()
		var seen outcome
		if v, seen, err = p.try(ctx, server, do); err != nil && seen.sessionLost {
			v, seen, err = p.try(ctx, server, do)
		}
		if err != nil {
			err = server.explain(err, seen)
		}
	}()
	select {
	case <-done:
		if err == nil || ctx.Err() == nil {
			return server.redact(v), err
		}
	case <-ctx.Done():
	}
	return nil, context.Cause(ctx)
}

func (p *Sessions) try(ctx context.Context, server Server, do work) (v value.Value, seen outcome, err error) {
	header, healthy := http.Header{"User-Agent": {"headrace"}}, false
	if server.Via != nil {
		server.Via.Authorize(header)
	}
	s := p.acquire(sessionKey{server.Workspace, server.Run, server.URL.String(), fmt.Sprint(header)})
	defer func() { p.release(s, healthy) }()
	if seen, err = s.connect(ctx, server, header); err != nil {
		return nil, seen, err
	}
	ctx, x := newExchange(ctx)
	defer x.cancel()
	v, err = do(ctx, s.open)
	healthy = err == nil
	return v, x.outcome(), err
}

func (s *session) connect(ctx context.Context, server Server, header http.Header) (_ outcome, err error) {
	select {
	case s.opening <- struct{}{}:
		defer func() { <-s.opening }()
	case <-ctx.Done():
		return outcome{}, ctx.Err()
	}
	if s.open != nil {
		return outcome{}, nil
	}
	ctx, x := newExchange(ctx)
	defer x.cancel()
	client := mcp.NewClient(&mcp.Implementation{Name: "headrace", Version: "1"},
		&mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}})
	s.open, err = client.Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: server.URL.String(), DisableStandaloneSSE: true, MaxRetries: 2, MaxEventSize: server.ReplyBytes + 1,
		HTTPClient: &http.Client{
			Transport:     &transport{next: server.Transport, header: header, limit: server.ReplyBytes},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil)
	return x.outcome(), err
}

func (p *Sessions) acquire(key sessionKey) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.kept[key]
	if s == nil {
		if p.kept == nil {
			p.kept = map[sessionKey]*session{}
		}
		if s = (&session{key: key, opening: make(chan struct{}, 1)}); len(p.kept) < mostSessions {
			p.kept[key] = s
		}
	}
	if s.users++; s.idle != nil && s.idle.Stop() {
		s.users-- // The timer's share.
	}
	s.idle = nil
	return s
}

// release ends one use. A session that is not to be kept gets no new users, and is closed after its last.
func (p *Sessions) release(s *session, keep bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !keep && p.kept[s.key] == s {
		delete(p.kept, s.key)
	}
	switch s.users--; {
	case s.users > 0:
	case p.kept[s.key] == s:
		s.users, s.idle = 1, time.AfterFunc(idleFor, func() { p.release(s, false) })
	case s.open != nil:
		go func() { _ = s.open.Close() }() // A server that misses this expires the session by itself.
	}
}
