// Package keyword is the index of a knowledge base's chunks: which ones count, and their BM25 scores.
package keyword

import (
	"cmp"
	"math"
	"strings"

	"github.com/headrace-dev/headrace/services/retrieval/internal/mirror"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/tags"
)

// BM25's textbook parameters.
const (
	k1 = 1.2
	b  = 0.75
)

// Index is an inverted index. Searches may run together, but not beside a change.
type Index struct {
	mirror.Slots

	// byWord saves stemming a word twice. Both give positions in postings.
	byWord, byStem map[string]int32
	postings       []postings
	owners         []*document
	lengths        []float32
	totalLength    float64
	byID           map[string]*document
	byVersion      map[store.Version]*document
}

// postings lists the chunks that hold a term, and how often each does.
type postings struct {
	slots  []int32
	counts []uint8
}

// document's chunks have the slots from first on.
type document struct {
	id            string
	version       store.Version
	first, chunks int32
}

// New returns an empty index.
func New() *Index {
	return &Index{byWord: map[string]int32{}, byStem: map[string]int32{}, byID: map[string]*document{}, byVersion: map[store.Version]*document{}}
}

// Put replaces the document with this id. One without chunks is only removed.
func (x *Index) Put(d *store.Document) {
	if old := x.byID[d.ID]; old != nil {
		for slot := old.first; slot < old.first+old.chunks; slot++ {
			x.Kill(slot)
			x.totalLength -= float64(x.lengths[slot])
		}
		delete(x.byID, d.ID)
		delete(x.byVersion, old.version)
	}
	if len(d.Chunks) == 0 {
		return
	}
	added := &document{id: d.ID, version: d.Version, first: int32(len(x.owners)), chunks: int32(len(d.Chunks))}
	x.byID[d.ID], x.byVersion[d.Version] = added, added
	for i, chunk := range d.Chunks {
		slot, length := x.Add(tags.Of(tags.Merge(d.Metadata, chunk.Metadata))), 0
		words(d.Passage(i), func(word string) {
			length++
			p := &x.postings[x.term(word)]
			if last := len(p.slots) - 1; last < 0 || p.slots[last] != slot {
				p.slots, p.counts = append(p.slots, slot), append(p.counts, 1)
			} else if p.counts[last] < math.MaxUint8 {
				p.counts[last]++
			}
		})
		x.owners, x.lengths, x.totalLength = append(x.owners, added), append(x.lengths, float32(length)), x.totalLength+float64(length)
	}
}

func (x *Index) term(word string) int32 {
	if term, known := x.byWord[word]; known {
		return term
	}
	stemmed := stem(word)
	term, known := x.byStem[stemmed]
	if !known {
		term = int32(len(x.postings))
		x.byStem[strings.Clone(stemmed)], x.postings = term, append(x.postings, postings{}) // It would otherwise keep its whole text in memory.
	}
	if inflects(word) {
		x.byWord[strings.Clone(word)] = term
	}
	return term
}

// Scores gives each slot's BM25 as a share of the most that the query could score: from 0 up to, but never, 1.
func (x *Index) Scores(query string) []float32 {
	scores, alive, live := make([]float32, len(x.owners)), x.Allowed(nil), float64(x.Live())
	perWord, most := float32(k1*b*live/max(x.totalLength, 1)), float32(0)
	for _, stemmed := range queryTerms(query) {
		var p postings
		if term, known := x.byStem[stemmed]; known {
			p = x.postings[term]
		}
		holders := len(p.slots)
		if x.Live() < len(alive) {
			for _, slot := range p.slots {
				if !alive[slot] {
					holders--
				}
			}
		}
		idf := float32(math.Log(1 + (live-float64(holders)+0.5)/(float64(holders)+0.5)))
		most += idf
		for i, slot := range p.slots {
			count := float32(p.counts[i])
			scores[slot] += idf * count / (count + k1*(1-b) + perWord*x.lengths[slot])
		}
	}
	if most > 0 {
		share := 1 / most
		for slot := range scores {
			scores[slot] *= share
		}
	}
	return scores
}

// Slot finds a chunk. It reports false for one that is not part of a current document.
func (x *Index) Slot(ref store.Ref) (int32, bool) {
	d := x.byVersion[ref.Version]
	if d == nil || ref.Position < 0 || ref.Position >= d.chunks {
		return 0, false
	}
	return d.first + ref.Position, true
}

// Ref is the reverse of Slot.
func (x *Index) Ref(slot int32) store.Ref {
	return store.Ref{Version: x.owners[slot].version, Position: slot - x.owners[slot].first}
}

// Compare orders slots by document id and position.
func (x *Index) Compare(first, second int32) int {
	return cmp.Or(strings.Compare(x.owners[first].id, x.owners[second].id), cmp.Compare(first, second))
}
