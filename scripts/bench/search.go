package main

import (
	"context"
	"fmt"
	"net/http/httptest"
	"slices"
	"strconv"
	"time"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

const (
	searchChunks  = 100_000
	searchQueries = 100
)

func search(ctx context.Context, l *lab) error {
	data := newSearchData(searchChunks, searchQueries)
	model := httptest.NewServer(data)
	defer model.Close()
	printHeader("Chunks of 384 dimensions", "Ingest, chunks/s", "First search", "Resident", "Plain scan", "Vector", "Against the scan", "Recall@10",
		"Keyword", "Hybrid", "Against vector", "Hybrid per 1,000 chunks")
	var perChunk []float64
	for _, chunks := range []int{searchChunks / 10, searchChunks} {
		if !l.wants(fmt.Sprint(chunks, " chunks")) {
			continue
		}
		hybrid, err := l.searchAmong(ctx, data, model.URL, chunks)
		if err != nil {
			return err
		}
		perChunk = append(perChunk, hybrid/float64(chunks))
	}
	if len(perChunk) == 2 {
		l.atMost("Search, time per chunk at ten times the chunks", perChunk[1]/perChunk[0], 1.5, "x")
	}
	return nil
}

// searchAmong times whole gRPC calls, with the query's embedding, against a scan inside this process.
// It returns the milliseconds of a hybrid search.
func (l *lab) searchAmong(ctx context.Context, data *searchData, modelURL string, chunks int) (hybrid float64, _ error) {
	p, err := l.deploy(ctx, onSQLite, fmt.Sprintf("{kind: connection, name: mock, type: local, base_url: %q}\n---\n"+
		"{kind: knowledge_base, name: kb, embedding_model: mock/small}", modelURL+"/v1"))
	if err != nil {
		return 0, err
	}
	defer p.stop()
	began := time.Now()
	if err := p.fill(ctx, data.texts[:chunks]); err != nil {
		return 0, err
	}
	rate := float64(chunks) / time.Since(began).Seconds()
	took := map[string][]float64{}
	note := func(name string) {
		took[name], began = append(took[name], time.Since(began).Seconds()*1000), time.Now()
	}
	recalled := 0
	for q := searchChunks; q < len(data.texts); q++ {
		began = time.Now()
		exact := data.plainScan(chunks, data.vectors[q])
		note("plain")
		// Whichever follows the plain scan finds the processor's caches cold, so the two take turns.
		modes := []string{"hybrid", "vector", "keyword"}
		if q%2 == 1 {
			modes[0], modes[1] = modes[1], modes[0]
		}
		for _, mode := range modes {
			reply, err := p.api.Retrieval.Search(ctx, &retrievalv1.SearchRequest{Name: "kb", Query: data.texts[q], Mode: mode, TopK: new(int32(10))})
			if note(mode); err != nil {
				return 0, err
			} else if len(reply.GetResults()) != 10 {
				return 0, fmt.Errorf("a %s search found %d passages", mode, len(reply.GetResults()))
			}
			for _, result := range reply.GetResults() {
				if mode == "vector" && slices.Contains(exact, result.GetDocumentId()) {
					recalled++
				}
			}
		}
	}
	resident, err := p.residentMB()
	ms := func(took float64) string { return fmt.Sprintf("%.2f ms", took) }
	plain, vector, hybrid := median(took["plain"]), median(took["vector"]), median(took["hybrid"])
	printRow(strconv.Itoa(chunks), fmt.Sprintf("%.0f", rate), ms(took["hybrid"][0]), fmt.Sprintf("%.0f MB", resident), ms(plain), ms(vector),
		fmt.Sprintf("%.1fx", plain/vector), fmt.Sprintf("%.3f", float64(recalled)/(10*searchQueries)), ms(median(took["keyword"])), ms(hybrid),
		fmt.Sprintf("%.2fx", hybrid/vector), ms(hybrid*1000/float64(chunks)))
	if chunks == searchChunks {
		l.atLeast("Search, recall@10", float64(recalled)/(10*searchQueries), 0.98, "")
		l.atLeast("Search, speed against a plain scan", plain/vector, 4, "x")
		l.atMost("Search, hybrid against vector", hybrid/vector, 2, "x")
	}
	return hybrid, err
}

// fill ingests a document for each text.
func (p *platform) fill(ctx context.Context, texts []string) error {
	id := 0
	for group := range slices.Chunk(texts, 5000) {
		req := &retrievalv1.IngestRequest{Name: "kb"}
		for _, text := range group {
			req.Documents = append(req.Documents, &retrievalv1.Source{Id: strconv.Itoa(id), Text: text})
			id++
		}
		reply, err := p.api.Retrieval.Ingest(ctx, req)
		if err != nil {
			return err
		}
		if int(reply.GetProgress().GetChunks()) != len(group) {
			return fmt.Errorf("%d documents gave %v", len(group), reply.GetProgress())
		}
	}
	return nil
}
