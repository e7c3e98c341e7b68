package stores_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/testenv/vectorstores"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores/remote"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

func wantFault(t *testing.T, err error, reason, text string) {
	t.Helper()
	if fault.Reason(err) != reason || !strings.Contains(err.Error(), text) || strings.Contains(err.Error(), vectorstores.Key) {
		t.Errorf("got %v (%s), want %s with %q and no secret", err, fault.Reason(err), reason, text)
	}
}

func TestOutsideStoresRefuse(t *testing.T) {
	t.Parallel()
	scope, points := scopeOf(4), scatter(1, 100, 4)
	for name, start := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t)(t, 4)
			check(t, s.open(t).Upsert(t.Context(), scope, points))

			t.Run("other dimensions", func(t *testing.T) {
				store, other, longer := s.open(t), scopeOf(6), scatter(1, 1, 6)
				other.KnowledgeBase = "kb2"
				const text = "holds vectors of 4 dimensions, and the embedding model gives 6"
				wantFault(t, store.Upsert(t.Context(), other, longer), remote.ReasonMismatch, text)
				_, err := store.Search(t.Context(), other, vectors.Query{Vector: longer[0].Vector, Limit: 1})
				wantFault(t, err, remote.ReasonMismatch, text)
				check(t, store.Drop(t.Context(), other))
				wantFault(t, store.Upsert(t.Context(), scopeOf(70_000), scatter(1, 1, 70_000)), remote.ReasonMismatch, "up to")
			})
			t.Run("a bad name", func(t *testing.T) {
				_, err := s.outside(t).Open(t.Context(), s.connection(), "my chunks/2")
				wantFault(t, err, remote.ReasonCollection, "my chunks/2")
			})
			if name == "real qdrant" {
				return // It may have a public address, and no key.
			}
			t.Run("a private address", func(t *testing.T) {
				o := s.outside(t)
				o.Egress = must(egress.New(nil))
				wantFault(t, must(o.Open(t.Context(), s.connection(), "")).Upsert(t.Context(), scope, points), egress.ReasonDenied, "--egress-allow")
			})
			if name == "pgvector" {
				return // The server trusts everyone, and its replies are capped by the row.
			}
			t.Run("a wrong secret", func(t *testing.T) {
				wrong := s
				wrong.secret += "-old"
				wantFault(t, wrong.open(t).Upsert(t.Context(), scope, points), remote.ReasonRefused, "[redacted]")
			})
			t.Run("a large reply", func(t *testing.T) {
				o := s.outside(t)
				o.Limits.ReplyBytes = 2000
				store := must(o.Open(t.Context(), s.connection(), s.collection))
				expect(t, store, scope, vectors.Query{Vector: points[0].Vector, Limit: 2}, points)
				_, err := store.Search(t.Context(), scope, vectors.Query{Vector: points[0].Vector, Limit: 100})
				wantFault(t, err, egress.ReasonTooLarge, "2000 bytes")
			})
		})
	}
}

func TestOtherConnectionTypesAreRefused(t *testing.T) {
	t.Parallel()
	s := site{kind: "http", address: vectorstores.Milvus(t).URL}
	_, err := s.outside(t).Open(t.Context(), s.connection(), "")
	wantFault(t, err, "INVALID_CONNECTION", "not a vector store")
}

func TestUnnamedCollectionsTakeAnyDimensions(t *testing.T) {
	t.Parallel()
	store := site{"milvus", vectorstores.Milvus(t).URL, vectorstores.Key, ""}.open(t)
	for _, dimensions := range []int{4, 6} {
		points := scatter(1, 3, dimensions)
		check(t, store.Upsert(t.Context(), scopeOf(dimensions), points))
		expect(t, store, scopeOf(dimensions), vectors.Query{Vector: points[0].Vector, Limit: 5}, points)
	}
}

func TestDroppedCollectionIsMadeAgain(t *testing.T) {
	t.Parallel()
	qdrant, milvus, points := vectorstores.Qdrant(t), vectorstores.Milvus(t), scatter(1, 4, 4)
	for s, wipe := range map[site]func(){
		{"qdrant", qdrant.URL, vectorstores.Key, ""}: qdrant.Wipe,
		{"milvus", milvus.URL, vectorstores.Key, ""}: milvus.Wipe,
	} {
		store, query := s.open(t), vectors.Query{Vector: points[0].Vector, Limit: 5}
		check(t, store.Upsert(t.Context(), scopeOf(4), points))
		wipe()
		check(t, store.Upsert(t.Context(), scopeOf(4), points[2:]))
		expect(t, store, scopeOf(4), query, points[2:])
		wipe()
		expect(t, store, scopeOf(4), query, nil)
	}
}

func TestQdrantWriteThatTimesOutFails(t *testing.T) {
	t.Parallel()
	server := vectorstores.Qdrant(t)
	store := site{"qdrant", server.URL, vectorstores.Key, ""}.open(t)
	check(t, store.Upsert(t.Context(), scopeOf(4), scatter(1, 1, 4)))
	server.Stall()
	wantFault(t, store.Upsert(t.Context(), scopeOf(4), scatter(2, 1, 4)), remote.ReasonUnavailable, "WaitTimeout")
}

func TestPineconeRefusesEuclideanIndex(t *testing.T) {
	t.Parallel()
	store := site{"pinecone", vectorstores.Pinecone(t, 4, "euclidean").URL, vectorstores.Key, ""}.open(t)
	wantFault(t, store.Upsert(t.Context(), scopeOf(4), scatter(1, 1, 4)), remote.ReasonMismatch, "euclidean")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestRESTStores(t *testing.T) {
	t.Parallel()
	points := scatter(1, 3, 4)
	for _, kind := range []string{"pinecone", "milvus"} {
		t.Run(kind+" follows no redirect", func(t *testing.T) {
			elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") })
			s := site{kind, serve(t, http.RedirectHandler(elsewhere, http.StatusTemporaryRedirect).ServeHTTP), vectorstores.Key, ""}
			o := s.outside(t)
			o.Egress = must(egress.New([]string{must(url.Parse(s.address)).Host, must(url.Parse(elsewhere)).Host}))
			wantFault(t, must(o.Open(t.Context(), s.connection(), "")).Upsert(t.Context(), scopeOf(4), points), remote.ReasonRefused, "307")
		})
		t.Run(kind+" names a wrong address", func(t *testing.T) {
			page := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>", vectorstores.Key) })
			wantFault(t, site{kind, page, vectorstores.Key, ""}.open(t).Upsert(t.Context(), scopeOf(4), points), remote.ReasonRefused, "check base_url")
		})
		t.Run(kind+" outlasts a rate limit", func(t *testing.T) {
			s := sites()[kind](t)(t, 4)
			proxy := httputil.NewSingleHostReverseProxy(must(url.Parse(s.address)))
			var limited atomic.Bool
			s.address = serve(t, func(w http.ResponseWriter, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/upsert") && !limited.Swap(true) {
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				proxy.ServeHTTP(w, r)
			})
			store := s.open(t)
			check(t, store.Upsert(t.Context(), scopeOf(4), points))
			expect(t, store, scopeOf(4), vectors.Query{Vector: points[0].Vector, Limit: 5}, points)
		})
	}
}
