package stores_test

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/retrieval/internal/tags"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// suite is the contract of vectors.Store. Each case gets an empty store.
var suite = []struct {
	name       string
	dimensions int
	run        func(*testing.T, vectors.Store, vectors.Scope)
}{
	{"nothing stored", 4, nothingStored},
	{"scores are cosines", 2, scoresAreCosines},
	{"filters come before the limit", 8, filtersComeFirst},
	{"filters compare JSON", 8, filtersCompareJSON},
	{"scopes are apart", 8, scopesAreApart},
	{"random writes", 8, randomWrites},
	{"first writes at once", 8, firstWritesAtOnce},
	{"many points", 4, manyPoints},
	{"3072 dimensions", 3072, longVectors},
	{"4096 dimensions", 4096, longVectors},
}

func TestStores(t *testing.T) {
	t.Parallel()
	run := func(t *testing.T, open func(*testing.T, int) vectors.Store) {
		for _, c := range suite {
			t.Run(c.name, func(t *testing.T) { c.run(t, open(t, c.dimensions), scopeOf(c.dimensions)) })
		}
	}
	t.Run("embedded", func(t *testing.T) { run(t, openEmbedded) })
	for name, start := range sites() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			place := start(t)
			run(t, func(t *testing.T, dimensions int) vectors.Store { return place(t, dimensions).open(t) })
		})
	}
}

func nothingStored(t *testing.T, store vectors.Store, scope vectors.Scope) {
	expect(t, store, scope, vectors.Query{Vector: []float32{1, 0, 0, 0}, Limit: 3}, nil)
	check(t, store.Delete(t.Context(), scope, []string{id(1)}))
	check(t, store.Delete(t.Context(), scope, nil))
	check(t, store.Upsert(t.Context(), scope, nil))
	check(t, store.Drop(t.Context(), scope))
}

func scoresAreCosines(t *testing.T, store vectors.Store, scope vectors.Scope) {
	var points []vectors.Point
	for i, vector := range [][]float32{{0, 1}, {-1, 0}, {1, 0}, {0.6, 0.8}, {-0.8, 0.6}} {
		points = append(points, vectors.Point{ID: id(i), Vector: vector})
	}
	check(t, store.Upsert(t.Context(), scope, points))
	for _, limit := range []int{1, 3, vectors.MostMatches} {
		expect(t, store, scope, vectors.Query{Vector: []float32{1, 0}, Limit: limit}, points)
	}
}

func filtersComeFirst(t *testing.T, store vectors.Store, scope vectors.Scope) {
	points := scatter(1, 400, scope.Dimensions)
	query := points[0].Vector
	for i, p := range points {
		if dot(p.Vector, query) < -0.4 { // Only points far from the query have tags.
			points[i].Tags = []string{tag(1), tag(2 + i%2)}
		}
	}
	for n := range vectors.MostTags {
		points[1].Tags = append(points[1].Tags[:n], tag(100+n))
	}
	check(t, store.Upsert(t.Context(), scope, points))
	for _, filter := range [][]string{{tag(1)}, {tag(3), tag(1)}, {tag(2), tag(3)}, {tag(9)}, points[1].Tags} {
		expect(t, store, scope, vectors.Query{Vector: query, Tags: filter, Limit: 5}, points)
	}
}

func filtersCompareJSON(t *testing.T, store vectors.Store, scope vectors.Scope) {
	distinct := []string{
		`{"n": 9007199254740992}`, `{"n": 9007199254740993}`, `{"n": "9007199254740993"}`, `{"n": 18446744073709551617}`,
		`{"n": 1}`, `{"n": 1.5}`, `{"n": true}`, `{"n": "true"}`, `{"n": null}`, `{"n": ""}`, `{"N": 1}`,
		`{"a.b[0]": "O'Brien said \"no\" \\ 50%"}`, `{"$or": "x == 1 or y"}`, `{"scope": "größe 日本"}`,
	}
	tagsOf := func(text string) []string { return tags.Of(must(value.Parse([]byte(text))).(*value.Object)) }
	points := scatter(2, len(distinct), scope.Dimensions)
	for i, metadata := range distinct {
		points[i].Tags = tagsOf(metadata)
	}
	check(t, store.Upsert(t.Context(), scope, points))
	for i, filter := range distinct {
		got, err := store.Search(t.Context(), scope, vectors.Query{Vector: points[0].Vector, Tags: tagsOf(filter), Limit: 20})
		if err != nil || len(got) != 1 || got[0].ID != id(i) {
			t.Errorf("%s found %v, %v; want point %d alone", filter, got, err, i)
		}
	}
}

// scopesAreApart uses the same ids and tags in every scope.
func scopesAreApart(t *testing.T, store vectors.Store, scope vectors.Scope) {
	var scopes []vectors.Scope
	var held [][]vectors.Point
	for i, names := range [][2]string{{"a", "bc"}, {"a", "bd"}, {"ab", "c"}, {"b", "bc"}} {
		scope.Workspace, scope.KnowledgeBase = names[0], names[1]
		points := scatter(uint64(10+i), 6, scope.Dimensions)
		points[i].Tags, points[5].Tags = []string{tag(1)}, []string{tag(1)}
		check(t, store.Upsert(t.Context(), scope, points))
		scopes, held = append(scopes, scope), append(held, points)
	}
	query := held[0][0].Vector
	verify := func() {
		t.Helper()
		for i, scope := range scopes {
			expect(t, store, scope, vectors.Query{Vector: query, Limit: 50}, held[i])
			expect(t, store, scope, vectors.Query{Vector: query, Tags: []string{tag(1)}, Limit: 50}, held[i])
		}
	}
	verify()
	check(t, store.Delete(t.Context(), scopes[1], []string{id(0), id(1)}))
	check(t, store.Drop(t.Context(), scopes[0]))
	held[0], held[1] = nil, held[1][2:]
	verify()
}

func randomWrites(t *testing.T, store vectors.Store, scope vectors.Scope) {
	rng := rand.New(rand.NewPCG(7, 7))
	model := map[string]vectors.Point{}
	for step := range 40 {
		points := scatter(uint64(100+step), 30, scope.Dimensions)
		query := vectors.Query{Vector: points[0].Vector, Limit: 1 + rng.IntN(30), Tags: []string{tag(rng.IntN(3))}[:rng.IntN(2)]}
		points = slices.DeleteFunc(points, func(vectors.Point) bool { return rng.IntN(3) > 0 })
		switch roll := rng.IntN(10); {
		case roll == 0:
			clear(model)
			check(t, store.Drop(t.Context(), scope))
		case roll < 4:
			var ids []string
			for _, p := range points {
				ids = append(ids, p.ID)
				delete(model, p.ID)
			}
			check(t, store.Delete(t.Context(), scope, ids))
		default:
			for i := range points {
				points[i].Tags = []string{tag(rng.IntN(3))}[:rng.IntN(2)]
				model[points[i].ID] = points[i]
			}
			check(t, store.Upsert(t.Context(), scope, points))
		}
		expect(t, store, scope, query, slices.Collect(maps.Values(model)))
	}
}

func firstWritesAtOnce(t *testing.T, store vectors.Store, scope vectors.Scope) {
	points := scatter(3, 24, scope.Dimensions)
	var writers errgroup.Group
	for part := range slices.Chunk(points, 4) {
		writers.Go(func() error { return store.Upsert(t.Context(), scope, part) })
	}
	check(t, writers.Wait())
	expect(t, store, scope, vectors.Query{Vector: points[0].Vector, Limit: 50}, points)
}

// manyPoints passes the limits on records in a request.
func manyPoints(t *testing.T, store vectors.Store, scope vectors.Scope) {
	points := scatter(4, 2100, scope.Dimensions)
	query := vectors.Query{Vector: points[0].Vector, Limit: vectors.MostMatches}
	check(t, store.Upsert(t.Context(), scope, points))
	expect(t, store, scope, query, points)
	var ids []string
	for _, p := range points[50:] {
		ids = append(ids, p.ID)
	}
	check(t, store.Delete(t.Context(), scope, ids))
	expect(t, store, scope, query, points[:50])
}

// longVectors passes Pinecone's limit on bytes in a request, and pgvector's on indexes.
func longVectors(t *testing.T, store vectors.Store, scope vectors.Scope) {
	points := scatter(5, 70, scope.Dimensions)
	check(t, store.Upsert(t.Context(), scope, points))
	expect(t, store, scope, vectors.Query{Vector: points[69].Vector, Limit: 3}, points)
}
