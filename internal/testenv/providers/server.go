// Package providers holds fakes of the model providers' APIs. They follow one script
// format, and each refuses the requests that the real service is known to refuse.
package providers

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
)

// Key is the secret that the fakes ask for.
const Key = "fake-provider-key"

// dialect is one API's side of a fake.
type dialect struct {
	// path is what follows the host in a connection's base_url.
	path string
	// model is a chat model that the fake treats as the real service does.
	model string
	// variables returns the environment that points at the fake.
	variables func(baseURL string) map[string]string
	// serve reads x.Request.Body into the rest of x.Request, and then calls x.refuse or x.accept and writes the reply.
	serve func(x *exchange)
}

// Server is a running fake.
type Server struct {
	// API is the type of connection that it stands in for.
	API string
	// BaseURL is a connection's base_url, and Model the id of a chat model.
	BaseURL, Model string
	// Hanging gets a value when a reply begins to hang, and Left when its caller has gone.
	Hanging, Left chan struct{}

	dialect  dialect
	stopping chan struct{}
	mu       sync.Mutex
	replies  []Reply
	served   int
	requests []Request
}

// Start runs a fake of a type of connection, such as openai, mistral or anthropic, on loopback
// until the test ends. It gives the replies in order, and then the last one again and again.
func Start(t testing.TB, api string, replies ...Reply) *Server {
	t.Helper()
	d, ok := dialectOf(api)
	if !ok {
		t.Fatalf("there is no fake of %q", api)
	}
	if len(replies) == 0 {
		replies = []Reply{{Text: "an answer"}}
	}
	const signals = 1024
	s := &Server{
		API: api, Model: d.model, Hanging: make(chan struct{}, signals), Left: make(chan struct{}, signals),
		dialect: d, stopping: make(chan struct{}), replies: replies,
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.stopping)
		server.Close()
	})
	s.BaseURL = server.URL + d.path
	return s
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if body, err := io.ReadAll(r.Body); err == nil {
		s.dialect.serve(&exchange{Request: Request{Kind: "chat", Path: r.URL.Path, Header: r.Header, Body: body}, w: w, r: r, server: s})
	}
}

// Requests returns what the fake has been asked so far, refused requests included.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Env returns the variables under which the connection named after the API is this fake.
func (s *Server) Env() map[string]string { return s.dialect.variables(s.BaseURL) }

// Connection returns a document that points at the fake. Its secret is Key.
func (s *Server) Connection() *flowv1.Connection {
	return &flowv1.Connection{Type: s.API, BaseUrl: s.BaseURL}
}

// Document returns that document as YAML. The variable secretEnv must hold Key.
func (s *Server) Document(name, secretEnv string) string {
	return fmt.Sprintf("kind: connection\nname: %s\ntype: %s\nbase_url: %s\nsecret_env: %s\n", name, s.API, s.BaseURL, secretEnv)
}

// usual returns the variables of a provider that has PREFIX_API_KEY and PREFIX_BASE_URL.
func usual(prefix string) func(string) map[string]string {
	return func(baseURL string) map[string]string {
		return map[string]string{prefix + "_API_KEY": Key, prefix + "_BASE_URL": baseURL}
	}
}
