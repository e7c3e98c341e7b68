package vectorstores

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"sync"
	"testing"
)

var pineconeName = regexp.MustCompile(`^[\x01-\x7f]{1,512}$`)

// PineconeServer is a fake of one serverless index's data plane, in version 2025-04.
// It is eventually consistent: it indexes one more write after every second query.
type PineconeServer struct {
	// URL is the base_url of a connection to the index.
	URL string

	dimensions int
	metric     string
	mu         sync.Mutex
	namespaces map[string]*pineconeNamespace
}

type pineconeNamespace struct {
	records map[string]record
	indexed int // the sequence number of the last write that shows
	pending []func()
	waited  bool // whether a query has missed the first pending write
}

var errNoNamespace = errors.New("namespace not found")

// Pinecone starts a fake of an index that lasts until the test ends. It scores by cosine, whatever metric it reports.
func Pinecone(t testing.TB, dimensions int, metric string) *PineconeServer {
	t.Helper()
	s := &PineconeServer{dimensions: dimensions, metric: metric, namespaces: map[string]*pineconeNamespace{}}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func (s *PineconeServer) serve(w http.ResponseWriter, r *http.Request) {
	if key := r.Header.Get("Api-Key"); key != Key {
		http.Error(w, "Unauthorized: "+key, http.StatusUnauthorized)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	body, err := s.route(w.Header(), r)
	switch {
	case errors.Is(err, errNoNamespace):
		reply(w, http.StatusNotFound, object{"code": 5, "message": "Namespace not found", "details": []any{}})
	case err != nil:
		reply(w, http.StatusBadRequest, object{"code": 3, "message": err.Error(), "details": []any{}})
	default:
		reply(w, http.StatusOK, body)
	}
}

func (s *PineconeServer) route(header http.Header, r *http.Request) (any, error) {
	if version := r.Header.Get("X-Pinecone-Api-Version"); version != "2025-04" {
		return nil, fmt.Errorf("the fake does not model the API version %q", version)
	}
	switch r.URL.Path {
	case "/describe_index_stats":
		return object{"dimension": s.dimensions, "metric": s.metric, "vectorType": "dense"}, decode(r, 1<<20, &struct{}{})
	case "/vectors/upsert":
		return s.upsert(header, r)
	case "/vectors/delete":
		return s.delete(header, r)
	case "/query":
		return s.query(header, r)
	default:
		return nil, fmt.Errorf("the fake does not model %s", r.URL.Path)
	}
}

func (n *pineconeNamespace) log(header http.Header, write func()) {
	n.pending = append(n.pending, write)
	header.Set("X-Pinecone-Request-Lsn", strconv.Itoa(n.indexed+len(n.pending)))
}

func (n *pineconeNamespace) indexOne() {
	if len(n.pending) == 0 {
		return
	}
	if n.waited = !n.waited; !n.waited {
		n.pending[0]()
		n.pending = n.pending[1:]
		n.indexed++
	}
}
