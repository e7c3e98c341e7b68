// Package scripted is an OpenAI-compatible chat server on loopback that follows
// a script, with an /echo endpoint for HTTP nodes.
//
// Chat requests, refused ones included, are numbered from 0 as they arrive, and
// request n gets entry n of the script; one beyond its end gets status 400.
// Without a script the answer is the last user message in capitals. Like the
// real service, the server refuses a wrong or missing key, a request without a
// model or messages, and tool calls and results that do not pair up.
//
// Any other request is a hit, numbered separately. A hit whose path starts with
// /echo gets {"path": PATH_AND_QUERY, "json": BODY}, and the rest get 404.
package scripted

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const (
	// APIKey is the only key that the server accepts.
	APIKey = "test-key"
	// Model is the model name that [Server.Env] sets. The server accepts any.
	Model = "scripted"

	maxBodyBytes = 64 << 20
)

// Server is a running scripted server. Its methods are safe for concurrent use.
type Server struct {
	// URL is the server's address, "http://127.0.0.1:PORT".
	URL string
	// BaseURL is the chat API's address, URL + "/v1".
	BaseURL string

	script      []Entry
	chats, hits *record
	http        *httptest.Server
	cancel      context.CancelFunc
}

// New starts a server that lasts until the test ends.
func New(t testing.TB, script ...Entry) *Server {
	t.Helper()
	s := Start(script...)
	t.Cleanup(s.Stop)
	return s
}

// Start starts a server that lasts until [Server.Stop].
func Start(script ...Entry) *Server {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{script: script, chats: newRecord(), hits: newRecord(), cancel: cancel}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	s.URL, s.BaseURL = s.http.URL, s.http.URL+"/v1"
	return s
}

// Stop drops held and delayed requests and ends the server.
func (s *Server) Stop() {
	s.cancel()
	s.http.Close()
}

// Env returns the NAME=value pairs that make this server Headrace's default
// model and let HTTP nodes reach it.
func (s *Server) Env() []string {
	return []string{
		"OPENAI_BASE_URL=" + s.BaseURL,
		"OPENAI_API_KEY=" + APIKey,
		"HEADRACE_MODEL=openai/" + Model,
		"HEADRACE_EGRESS_ALLOW=" + s.http.Listener.Addr().String(),
	}
}

// Requests returns the chat requests so far.
func (s *Server) Requests() []Request { return s.chats.all() }

// Hold keeps back the answer to chat request n until release is called or its
// client hangs up. It panics if that request has arrived or is held already.
func (s *Server) Hold(n int) (release func()) { return s.chats.hold(n) }

// Await returns chat request n once it has arrived, or an error when ctx ends.
func (s *Server) Await(ctx context.Context, n int) (Request, error) { return s.chats.await(ctx, n) }

// Hits returns the hits so far, each as "METHOD path?query".
func (s *Server) Hits() []string {
	var hits []string
	for _, hit := range s.hits.all() {
		hits = append(hits, hit.Method+" "+hit.Target)
	}
	return hits
}

// HitRequests returns the hits so far, with their headers and bodies.
func (s *Server) HitRequests() []Request { return s.hits.all() }

// HoldHit is [Server.Hold] for hit n.
func (s *Server) HoldHit(n int) (release func()) { return s.hits.hold(n) }

// AwaitHit is [Server.Await] for hit n.
func (s *Server) AwaitHit(ctx context.Context, n int) (Request, error) { return s.hits.await(ctx, n) }

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	req := Request{Method: r.Method, Target: r.RequestURI, Header: r.Header.Clone(), Body: body}
	_ = json.Unmarshal(body, &req.JSON)
	if r.Method == http.MethodPost && r.URL.Path == "/v1/chat/completions" {
		s.serveChat(r.Context(), w, req)
	} else {
		s.serveHit(r.Context(), w, req)
	}
}

func (s *Server) serveHit(ctx context.Context, w http.ResponseWriter, req Request) {
	s.hits.admit(ctx, req)
	dropIfEnded(ctx)
	if !strings.HasPrefix(req.Target, "/echo") {
		writeJSON(w, http.StatusNotFound, object{"error": "no such path"})
		return
	}
	echo := object{"path": req.Target, "json": nil}
	if json.Valid(req.Body) {
		echo["json"] = json.RawMessage(req.Body)
	}
	writeJSON(w, http.StatusOK, echo)
}

// dropIfEnded closes the connection without an answer if ctx has ended. A
// handler that merely returned would send an empty 200.
func dropIfEnded(ctx context.Context) {
	if ctx.Err() != nil {
		panic(http.ErrAbortHandler)
	}
}
