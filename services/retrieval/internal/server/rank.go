package server

import (
	"context"
	"slices"

	"github.com/headrace-dev/headrace/services/retrieval/internal/keyword"
	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

const (
	// fusionDepth is the fewest vector matches that a hybrid search asks for.
	fusionDepth = 100
	// rankTries is how often a search is made while writes overtake it.
	rankTries = 3
)

// ranking is one search, before any reranking.
type ranking struct {
	*knowledge

	query, mode string
	tags        []string
	limit       int
	least       float64
	vector      []float32
}

type hit struct {
	ref   store.Ref
	score float64
	// passage is the document with this chunk alone.
	passage *store.Document
}

// nearest is the vector store's answer.
type nearest struct {
	matches []vectors.Match
	// cut says that the store had more.
	cut bool
}

// find returns the best passages. A document that is replaced meanwhile may be missed in both versions, so find then looks again.
func (r *ranking) find(ctx context.Context) ([]hit, error) {
	if r.mode != byKeyword {
		r.Keywords.Begin(ctx, r.base.ID, r.base.Generation, r.loader()) // The vectors load meanwhile.
		embedded, err := r.embed(ctx, []string{r.query}, true)
		if err != nil {
			return nil, err
		}
		r.vector = embedded[0]
	}
	for try := 1; ; try++ {
		hits, stale, err := r.rank(ctx)
		if err != nil {
			return nil, err
		}
		refs := make([]store.Ref, len(hits))
		for i, h := range hits {
			refs[i] = h.ref
		}
		passages, err := r.Store.Passages(ctx, r.base, refs)
		if err != nil {
			return nil, err
		}
		for i := range hits {
			hits[i].passage = passages[hits[i].ref]
		}
		hits = slices.DeleteFunc(hits, func(h hit) bool { return h.passage == nil })
		if !stale && len(hits) == len(refs) || try == rankTries {
			return hits, nil
		}
		now, err := r.Store.Base(ctx, r.base.Name)
		if err != nil || now.ID != r.base.ID || now.Generation == r.base.Generation {
			return hits, err
		}
		r.base = now
	}
}

// rank asks the store for more and more matches while stale points crowd out the current ones.
func (r *ranking) rank(ctx context.Context) (hits []hit, stale bool, err error) {
	depth := r.limit
	if r.mode == byBoth {
		depth = max(depth, fusionDepth)
	}
	for ; ; depth = min(4*depth, vectors.MostMatches) {
		near, err := r.nearest(ctx, depth)
		if err != nil {
			return nil, false, err
		}
		current := 0
		err = r.Keywords.Read(ctx, r.base.ID, r.base.Generation, r.loader(), func(index *keyword.Index) { hits, current = r.fuse(index, near) })
		if err != nil || !near.cut || current >= r.limit || depth == vectors.MostMatches {
			return hits, current < len(near.matches), err
		}
	}
}

func (r *ranking) loader() mirror.Load[*keyword.Index] {
	base := r.base
	return func(ctx context.Context, index *keyword.Index, after int64) (int64, error) {
		return r.Store.Changes(ctx, base, after, index.Put)
	}
}

func (r *ranking) nearest(ctx context.Context, depth int) (nearest, error) {
	if r.mode == byKeyword {
		return nearest{}, nil
	}
	held, scope, err := r.vectors(ctx)
	if err != nil {
		return nearest{}, err
	}
	matches, err := held.Search(ctx, scope, vectors.Query{Vector: r.vector, Tags: r.tags, Limit: depth})
	return nearest{matches, len(matches) >= depth}, err
}

// fuse scores each chunk by the mode's one score, or by the mean of the two. A chunk beyond the end of the vector
// matches counts as similar as the last of them. It also returns how many matches were current.
func (r *ranking) fuse(index *keyword.Index, near nearest) (hits []hit, current int) {
	var words []float32
	weight := float32(1)
	if r.mode != byVector {
		words = index.Scores(r.query)
	}
	if r.mode == byBoth {
		weight = 0.5
	}
	allowed, best := index.Allowed(r.tags), mirror.Best{Limit: r.limit, Tie: index.Compare}
	var rest float32
	for _, match := range near.matches {
		score := max(0, min(1, match.Score))
		if near.cut {
			rest = score
		}
		if slot, ok := index.Slot(store.RefOf(match.ID)); ok && allowed[slot] {
			if current++; words != nil {
				score, words[slot] = score+words[slot], 0
			}
			best.Offer(slot, weight*score)
		}
	}
	for slot, score := range words {
		if score > 0 && allowed[slot] {
			best.Offer(int32(slot), weight*(score+rest))
		}
	}
	for _, found := range best.Sorted() {
		if score := shown(found.Score); score >= r.least {
			hits = append(hits, hit{ref: index.Ref(found.Slot), score: score})
		}
	}
	return hits, current
}
