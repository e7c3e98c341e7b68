package retrieval_test

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/sqldb"
)

func TestKeywords(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		w.definition = nil
		c := w.replica(t)
		c.ingests("", "a=The team’s refunds are paid.", "b=Part 00742 ships from Malmö, Straße 1.", "zh=退款将在十天内支付", "ja=ﾊﾟｽﾜｰﾄﾞを変更する", "it=IT\x00desk")
		for query, want := range map[string]string{
			"refunding": "a", "teams": "a", `"malmo AND (00742*`: "b", "MALMO\u0308": "b", "strasse": "b", "742": "", "如何退款": "zh",
			"パスワード": "ja", "it": "it", "the desk": "it", "*": "", " ": "", "ship\u00adping": "b",
		} {
			c.finds(want, &search{Query: query})
		}
		c.finds("NO_EMBEDDINGS", &search{Query: "x", Mode: "vector"})
	})
}

func TestModesFiltersAndReranking(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		c := w.replica(t)
		c.ingests("", `a=cat={"n": 1}`, `b=kitten={"n": "1"}`, `c=a dog and a dog and a cat={"n": 10, "o": {"x": 1, "y": 2}}`)
		c.finds("a c", &search{Query: "cat", Mode: "keyword"})
		c.finds("a b", &search{Query: "cat", Mode: "vector", MinScore: 0.999})
		c.finds("a b c", &search{Query: "cat"})
		for _, mode := range []string{"keyword", "vector", "hybrid"} {
			c.finds("c", &search{Query: "cat", Mode: mode, TopK: new(int32(1)), FilterJson: `{"n": 1.0e1, "o": {"y": 2, "x": 1}}`})
			c.finds("a", &search{Query: "cat", Mode: mode, FilterJson: `{"n": 1}`})
			c.finds("", &search{Query: "cat", Mode: mode, FilterJson: `{"n": 1, "other": 1}`})
		}
		c.finds("NO_RERANKER", &search{Query: "cat", RerankThreshold: 0.06})
		w.definition.Reranker = "m/rerank"
		c.finds("c b", &search{Query: "cat", RerankThreshold: 0.06})
		c.finds("c", &search{Query: "cat", TopK: new(int32(1))})

		team, _ := structpb.NewValue(map[string]any{"team": "x"})
		_, err := c.Ingest(c.ctx, &retrievalv1.IngestRequest{Name: "kb", Documents: []*retrievalv1.Source{{Id: "d", Text: "cat", Metadata: team}}})
		must(t, err)
		c.finds("d", &search{Query: "cat", Filter: team})

		w.definition.EmbeddingModel = "m/other"
		c.finds("EMBEDDING_MODEL_MISMATCH", &search{Query: "cat"})
	})
}

func TestReplicasFollowWritesAndWorkspacesStayApart(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		writer, reader := w.replica(t), w.replica(t)
		writer.ingests("stored failed failed stored stored", "a=cat", "x= ", "y=unfit", "b=cat", "b=dog")
		writer.in("two").ingests("stored", "theirs=cat")
		for _, mode := range []string{"keyword", "vector", "hybrid"} {
			reader.finds("a", &search{Query: "cat", Mode: mode, MinScore: 0.2})
			reader.in("two").finds("theirs", &search{Query: "cat", Mode: mode})
		}
		before := w.embedded
		if writer.ingests("unchanged unchanged", "a=cat", "b=dog"); w.embedded != before {
			t.Error("unchanged documents were embedded")
		}
		for range 3 { // Often enough to have the indexes rebuilt.
			writer.ingests("stored stored", "a=dog", "b=cat")
			reader.finds("b a", &search{Query: "cat"})
			writer.ingests("stored stored", "a=cat", "b=dog")
			reader.finds("a b", &search{Query: "cat"})
		}
	})
}

func TestAFailedReplacementKeepsTheOldDocument(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		c := w.replica(t)
		points := func() int {
			n, err := sqldb.One(c.ctx, w.db, sqldb.Column[int], "SELECT count(vector) FROM retrieval_vectors")
			must(t, err)
			return n
		}
		c.ingests("stored", "a=cat")
		if _, err := c.try("a=" + strings.Repeat("dog ", 40_000) + "outage"); err == nil || points() < 100 {
			t.Fatalf("got %v with %d points; want a failure half-way", err, points())
		}
		c.finds("", &search{Query: "dog", Mode: "keyword"})
		c.finds("a", &search{Query: "dog", Mode: "vector", TopK: new(int32(1))})
		if c.ingests("unchanged", "a=cat"); points() != 1 {
			t.Errorf("%d points are left; want 1", points())
		}
	})
}

func TestARefusedIngestLeavesNoKnowledgeBase(t *testing.T) {
	onBoth(t, func(t *testing.T, w *world) {
		c := w.replica(t)
		if _, err := c.try("a=outage"); err == nil {
			t.Fatal("the ingest was not refused")
		}
		w.definition = nil // One that is defined can be searched while it has no row.
		c.finds("KNOWLEDGE_BASE_NOT_FOUND", &search{Query: "cat"})
		c.ingests("stored", "a=cat")
		c.finds("a", &search{Query: "cat"})

		// One that is not refused makes it, even with nothing to store.
		c = c.in("two")
		c.ingests("")
		c.finds("", &search{Query: "cat", Mode: "keyword"})
	})
}
