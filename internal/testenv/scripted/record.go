package scripted

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

// Request is a request that the server got.
type Request struct {
	// Method is the HTTP method.
	Method string
	// Target is the path and query, escaped as the client sent them.
	Target string
	// Header holds the request's headers.
	Header http.Header
	// Body is the body as it was sent.
	Body []byte
	// JSON is the decoded body, or nil if that is not a JSON object.
	JSON map[string]any
}

// record numbers requests as they arrive, and lets a test wait for one or hold it back.
type record struct {
	mu       sync.Mutex
	requests []Request
	arrival  chan struct{} // closed and replaced when a request arrives
	holds    map[int]chan struct{}
}

func newRecord() *record {
	return &record{arrival: make(chan struct{}), holds: map[int]chan struct{}{}}
}

// admit records req and returns its number, once no hold is on it or ctx ends.
func (r *record) admit(ctx context.Context, req Request) int {
	r.mu.Lock()
	n := len(r.requests)
	r.requests = append(r.requests, req)
	close(r.arrival)
	r.arrival = make(chan struct{})
	released, held := r.holds[n]
	r.mu.Unlock()

	if held {
		select {
		case <-released:
		case <-ctx.Done():
		}
	}
	return n
}

func (r *record) hold(n int) (release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, held := r.holds[n]; held || n < len(r.requests) {
		panic(fmt.Sprintf("scripted: cannot hold request %d: it has arrived or is held already", n))
	}
	released := make(chan struct{})
	r.holds[n] = released
	return sync.OnceFunc(func() { close(released) })
}

func (r *record) await(ctx context.Context, n int) (Request, error) {
	for {
		r.mu.Lock()
		requests, arrival := r.requests, r.arrival
		r.mu.Unlock()
		if n < len(requests) {
			return requests[n], nil
		}
		select {
		case <-arrival:
		case <-ctx.Done():
			return Request{}, fmt.Errorf("wait for request %d, after %d arrived: %w", n, len(requests), ctx.Err())
		}
	}
}

func (r *record) all() []Request {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.requests)
}
