package providers

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

type object = map[string]any

// exchange is one request to a fake, and the means to answer it.
type exchange struct {
	Request

	w      http.ResponseWriter
	r      *http.Request
	server *Server
	// turn counts the accepted requests, from 1.
	turn int
}

// refuse records a request that the real service would refuse, and sends the error's body.
func (x *exchange) refuse(status int, why string, body any) {
	x.Refused = why
	x.server.mu.Lock()
	x.server.requests = append(x.server.requests, x.Request)
	x.server.mu.Unlock()
	x.json(status, body)
}

// accept records the request, and returns its reply with Message filled in and Retry-After set.
func (x *exchange) accept() Reply {
	s := x.server
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, x.Request)
	reply := s.replies[min(s.served, len(s.replies)-1)]
	s.served++
	x.turn = s.served
	reply.Calls, reply.Message = slices.Clone(reply.Calls), cmp.Or(reply.Message, "the script says so")
	if reply.RetryAfter != "" {
		x.w.Header().Set("Retry-After", reply.RetryAfter)
	}
	return reply
}

func (x *exchange) json(status int, body any) {
	x.w.Header().Set("Content-Type", "application/json")
	x.w.WriteHeader(status)
	_ = json.NewEncoder(x.w).Encode(body) // The caller may have left.
}

// event sends a server-sent event, whose name may be empty.
func (x *exchange) event(name string, data any) {
	x.w.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		_, _ = fmt.Fprintf(x.w, "event: %s\n", name)
	}
	encoded, _ := json.Marshal(data)
	_, _ = fmt.Fprintf(x.w, "data: %s\n\n", encoded)
	_ = http.NewResponseController(x.w).Flush()
}

// interrupted plays a reply's Cut or Hang, and reports whether it had one. Nothing more is then to be written.
func (x *exchange) interrupted(reply Reply) bool {
	switch {
	case reply.Hang:
		signal(x.server.Hanging)
		select {
		case <-x.r.Context().Done():
			signal(x.server.Left)
		case <-x.server.stopping:
		}
	case reply.Cut && !x.Stream:
		x.w.Header().Set("Content-Length", "1000")
		_, _ = fmt.Fprint(x.w, `{"id":`)
	}
	return reply.Hang || reply.Cut
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
