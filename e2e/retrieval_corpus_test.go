//go:build corpus

package e2e

import (
	"bufio"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
)

type beirRecord struct {
	ID          string `json:"_id"`
	Title, Text string
}

func sciFactLines(t *testing.T, name string) []string {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HEADRACE_CORPUS"), "scifact", name))
	check(t, err)
	return strings.Split(strings.TrimSpace(string(data)), "\n")
}

// miniLM serves the real model, and returns its address.
func miniLM(t *testing.T) string {
	server := exec.CommandContext(t.Context(), testenv.Python(t, "onnxruntime", "tokenizers", "huggingface_hub"),
		"testdata/minilm.py", filepath.Join(testenv.Root(), ".cache", "models", "all-MiniLM-L6-v2"))
	server.Stderr = os.Stderr
	out, err := server.StdoutPipe()
	check(t, err)
	check(t, server.Start())
	t.Cleanup(func() { _ = server.Wait() }) // The test's context has killed it.
	address, err := bufio.NewReader(out).ReadString('\n')
	check(t, err)
	return strings.TrimSpace(address)
}

func TestCorpusSciFact(t *testing.T) {
	w := embedded.shared(t).workspace(t)
	w.connectModel(miniLM(t))
	w.publish("{kind: knowledge_base, name: scifact, embedding_model: openai/all-MiniLM-L6-v2}")
	for lines := range slices.Chunk(sciFactLines(t, "corpus.jsonl"), 500) {
		req := &retrievalv1.IngestRequest{Name: "scifact"}
		for _, line := range lines {
			d := fromJSON[beirRecord](t, line)
			req.Documents = append(req.Documents, &retrievalv1.Source{Id: d.ID, Title: d.Title, Text: d.Text})
		}
		reply, err := w.Retrieval.Ingest(t.Context(), req)
		check(t, err)
		same(t, "stored", int(reply.GetProgress().GetStored()), len(lines))
	}
	relevant := map[string][]string{}
	for _, line := range sciFactLines(t, "qrels.tsv")[1:] {
		fields := strings.Fields(line)
		relevant[fields[0]] = append(relevant[fields[0]], fields[1])
	}
	queries := sciFactLines(t, "queries.jsonl")
	// No mode is the default, which is hybrid. The model alone is published at 0.645.
	for mode, least := range map[string]float64{"keyword": 0.66, "vector": 0.63, "": 0.70} {
		var mean float64
		for _, line := range queries {
			query := fromJSON[beirRecord](t, line)
			reply, err := w.Retrieval.Search(t.Context(), &retrievalv1.SearchRequest{Name: "scifact", Query: query.Text, Mode: mode, TopK: new(int32(50))})
			check(t, err)
			mean += nDCGAt10(reply.GetResults(), relevant[query.ID]) / float64(len(queries))
		}
		if t.Logf("mode %q: nDCG@10 %.4f", mode, mean); mean < least {
			t.Errorf("mode %q: want at least %.2f", mode, least)
		}
	}
}

// nDCGAt10 ranks each document by its best passage.
func nDCGAt10(results []*retrievalv1.SearchResult, relevant []string) float64 {
	var ranked []string
	for _, result := range results {
		if !slices.Contains(ranked, result.GetDocumentId()) {
			ranked = append(ranked, result.GetDocumentId())
		}
	}
	var gain, ideal float64
	for i := range 10 {
		if i < len(ranked) && slices.Contains(relevant, ranked[i]) {
			gain += 1 / math.Log2(float64(i+2))
		}
		if i < len(relevant) {
			ideal += 1 / math.Log2(float64(i+2))
		}
	}
	return gain / ideal
}
