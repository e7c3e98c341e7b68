package stores_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	random "math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/qdrant/go-client/qdrant"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/egress"
	"github.com/headrace-dev/headrace/internal/limits"
	"github.com/headrace-dev/headrace/internal/sqldb"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/vectorstores"
	"github.com/headrace-dev/headrace/services/retrieval/internal/embedded"
	"github.com/headrace-dev/headrace/services/retrieval/internal/stores"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// site is an empty place on an outside server.
type site struct{ kind, address, secret, collection string }

// sites start a server, and return what makes places on it.
func sites() map[string]func(*testing.T) func(t *testing.T, dimensions int) site {
	type maker = func(t *testing.T, dimensions int) site
	all := map[string]func(*testing.T) maker{
		"pgvector": func(t *testing.T) maker {
			server := testenv.Postgres(t)
			return func(t *testing.T, _ int) site {
				return site{"postgres", server.NewDatabase(t), vectorstores.Key, "Shared-chunks"}
			}
		},
		"qdrant": func(*testing.T) maker {
			return func(t *testing.T, _ int) site {
				return site{"qdrant", vectorstores.Qdrant(t).URL, vectorstores.Key, "shared"}
			}
		},
		"pinecone": func(*testing.T) maker {
			return func(t *testing.T, dimensions int) site {
				return site{"pinecone", vectorstores.Pinecone(t, dimensions, "cosine").URL, vectorstores.Key, "shared"}
			}
		},
		"milvus": func(*testing.T) maker {
			return func(t *testing.T, _ int) site {
				return site{"milvus", vectorstores.Milvus(t).URL, vectorstores.Key, "shared"}
			}
		},
	}
	if os.Getenv("QDRANT_URL") != "" {
		all["real qdrant"] = func(*testing.T) maker { return realQdrant }
	}
	return all
}

// realQdrant names a new collection, and deletes it when the test ends.
func realQdrant(t *testing.T, _ int) site {
	s := site{"qdrant", os.Getenv("QDRANT_URL"), os.Getenv("QDRANT_API_KEY"), "headrace_test_" + rand.Text()}
	address := must(url.Parse(s.address))
	client := must(qdrant.NewClient(&qdrant.Config{
		Host: address.Hostname(), Port: must(strconv.Atoi(address.Port())), UseTLS: address.Scheme == "https", APIKey: s.secret, SkipCompatibilityCheck: true,
	}))
	t.Cleanup(func() {
		_ = client.DeleteCollection(context.WithoutCancel(t.Context()), s.collection) // Not every test makes it.
		_ = client.Close()
	})
	return s
}

// outside may reach the site's server alone.
func (s site) outside(t *testing.T) *stores.Outside {
	o := &stores.Outside{Egress: must(egress.New([]string{must(url.Parse(s.address)).Host})), Limits: limits.Default()}
	t.Cleanup(func() { check(t, o.Close()) })
	return o
}

func (s site) connection() *connection.Connection {
	return must(connection.New("search", &flowv1.Connection{Type: s.kind, BaseUrl: s.address}, s.secret))
}

func (s site) open(t *testing.T) vectors.Store {
	return must(s.outside(t).Open(t.Context(), s.connection(), s.collection))
}

func openEmbedded(t *testing.T, _ int) vectors.Store {
	db := must(sqldb.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "vectors.db")))
	t.Cleanup(func() { _ = db.Close() })
	return must(embedded.Open(t.Context(), db))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func id(n int) string  { return fmt.Sprintf("00000000-0000-4000-8000-%012x", n) }
func tag(n int) string { return fmt.Sprintf("%032x", n) }

func scopeOf(dimensions int) vectors.Scope {
	return vectors.Scope{Workspace: "acme", KnowledgeBase: "kb1", Dimensions: dimensions}
}

// scatter returns points with the ids from 0 and random unit vectors.
func scatter(seed uint64, count, dimensions int) []vectors.Point {
	rng := random.New(random.NewPCG(seed, 1))
	points := make([]vectors.Point, count)
	for i := range points {
		vector := make([]float32, dimensions)
		for j := range vector {
			vector[j] = float32(rng.NormFloat64())
		}
		norm := float32(math.Sqrt(dot(vector, vector)))
		for j := range vector {
			vector[j] /= norm
		}
		points[i] = vectors.Point{ID: id(i), Vector: vector}
	}
	return points
}

func dot(a, b []float32) (sum float64) {
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return sum
}

// expect fails unless a search gives what a plain scan of points would. Near ties may come in either order.
func expect(t *testing.T, store vectors.Store, scope vectors.Scope, query vectors.Query, points []vectors.Point) {
	t.Helper()
	const tolerance = 1e-4
	scores := map[string]float64{}
	var want []float64
	for _, p := range points {
		if !slices.ContainsFunc(query.Tags, func(tag string) bool { return !slices.Contains(p.Tags, tag) }) {
			scores[p.ID] = dot(p.Vector, query.Vector)
			want = append(want, scores[p.ID])
		}
	}
	slices.SortFunc(want, func(a, b float64) int { return cmp.Compare(b, a) })
	got, err := store.Search(t.Context(), scope, query)
	check(t, err)
	if len(got) != min(len(want), query.Limit) {
		t.Fatalf("got %d matches, want %d", len(got), min(len(want), query.Limit))
	}
	for i, match := range got {
		own, known := scores[match.ID]
		if !known || math.Abs(float64(match.Score)-own) > tolerance || math.Abs(own-want[i]) > tolerance {
			t.Fatalf("match %d is %+v (expected at all: %t, true score %f), want the score %f", i, match, known, own, want[i])
		}
		delete(scores, match.ID)
	}
}
