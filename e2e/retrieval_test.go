package e2e

import (
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

func TestAKnowledgeBaseOverREST(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const base = "/v1/knowledgeBases/handbook"
		expect := func(w *workspace, method, path, body string, status int, words ...string) {
			t.Helper()
			got := w.rest(method, path, body)
			same(t, got.body, got.status, status)
			mentions(t, got.body, words...)
		}
		expect(w, "POST", base+":search", `{"query": "refund"}`, http.StatusNotFound, "KNOWLEDGE_BASE_NOT_FOUND")
		expect(w, "POST", base+":ingest", `{"documents": [
			{"id": "faq/a b.md", "text": "Refunds take ten days.", "metadata": {"n": 9007199254740993}},
			{"id": "b", "text": "Refunds need a receipt.", "metadata": {"n": 9007199254740992}}, {"id": "c", "text": " "}]}`,
			http.StatusOK, `"stored":2`, "NO_TEXT")
		caller := w.as("caller").via(1)
		expect(caller, "POST", base+":search", `{"query": "refund", "top_k": 1, "filter": {"n": 9007199254740993}}`, http.StatusOK,
			`"document_id":"faq/a b.md","metadata":{"n":9007199254740993}`)
		expect(caller, "POST", base+":ingest", `{}`, http.StatusForbidden)
		expect(caller, "POST", base+":search", `{"query": "refund", "pinned": {}}`, http.StatusForbidden)
		expect(w, "POST", base+":search", `{"query": "refund", "filter": [1]}`, http.StatusBadRequest, "must be an object")
		expect(w, "GET", base+"/documents?page_size=1", "", http.StatusOK, `"id":"b"`, "next_page_token")
		expect(w, "GET", base+"/documents/faq%2Fa%20b.md", "", http.StatusOK, "ten days")
		expect(w, "DELETE", base+"/documents/faq%2Fa%20b.md", "", http.StatusOK)
		expect(caller, "POST", base+":search", `{"query": "days"}`, http.StatusOK, `"results":[]`)
		expect(w, "GET", "/v1/knowledgeBases", "", http.StatusOK, `"document_count":1`)
		expect(w.platform.workspace(t), "POST", base+":search", `{"query": "refund"}`, http.StatusNotFound)
		expect(w, "DELETE", base, "", http.StatusOK)
		expect(w, "GET", base, "", http.StatusNotFound)
	})
}

func TestAnIngestAnswersWhileItsCallerStillSends(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		stream, err := w.Retrieval.StreamIngest(w.ctx)
		check(t, err)
		many := &retrievalv1.IngestRequest{Name: "kb"}
		for range 300 {
			many.Documents = append(many.Documents, &retrievalv1.Source{Text: rand.Text()})
		}
		check(t, stream.Send(many))
		last, err := stream.Recv()
		check(t, err)
		for _, piece := range []*retrievalv1.Source{{Filename: "a.txt", Data: []byte("Mal"), More: true}, {Data: []byte("mö")}} {
			check(t, stream.Send(&retrievalv1.IngestRequest{Documents: []*retrievalv1.Source{piece}}))
		}
		check(t, stream.CloseSend())
		for next, err := stream.Recv(); !errors.Is(err, io.EOF); next, err = stream.Recv() {
			check(t, err)
			last = next
		}
		same(t, "stored", last.GetProgress().GetStored(), 301)
		mentions(t, w.rest("POST", "/v1/knowledgeBases/kb:search", `{"query": "malmo"}`).body, `"document_id":"a.txt"`)
	})
}

func TestAnIngestWithAnUnknownConnectionLeavesNothing(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		answer := w.rest(http.MethodPost, "/v1/knowledgeBases/kb:ingest", `{"embedding_model": "nowhere/small", "documents": [{"id": "a", "text": "cat"}]}`)
		answer.expect(t, http.StatusNotFound, "CONNECTION_NOT_FOUND")
		w.rest(http.MethodGet, "/v1/knowledgeBases/kb", "").expect(t, http.StatusNotFound, "KNOWLEDGE_BASE_NOT_FOUND")
	})
}

func TestAFileLargerThanARequestIsIngestedFromAForm(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		const path = "/v1/knowledgeBases/kb:upload"
		large := []byte("Refunds" + strings.Repeat(" ", 17<<20) + "take ten days.")
		got := w.postFile(path+"?id=faq%2Fa.txt", "a.txt", large)
		same(t, got.body, got.status, http.StatusOK)
		mentions(t, got.body, `"id":"faq/a.txt"`, `"stored":1`)
		mentions(t, w.rest("GET", "/v1/knowledgeBases/kb/documents/faq%2Fa.txt", "").body, "Refunds", "take ten days.")
		mentions(t, w.postFile(path, "empty.txt", nil).body, `"id":"empty.txt"`, `"status":"failed"`)
		w.as("caller").postFile(path, "b.txt", []byte("No.")).expect(t, http.StatusForbidden, "ROLE_DENIED")
		w.rest("POST", path, "{}").expect(t, http.StatusBadRequest, "curl -F")
		w.postFile(path+"?ib=a", "b.txt", []byte("No.")).expect(t, http.StatusBadRequest, "unknown query parameter")
	})
}

func TestAFormOverTheFileLimitIngestsNothing(t *testing.T) {
	w := embedded.own(t, "--max-file-bytes=1048576").workspace(t)
	w.postFile("/v1/knowledgeBases/kb:upload", "big.txt", []byte(strings.Repeat("a ", 1<<20))).expect(t, http.StatusRequestEntityTooLarge, "--max-file-bytes")
	w.rest("GET", "/v1/knowledgeBases/kb", "").expect(t, http.StatusNotFound, "KNOWLEDGE_BASE_NOT_FOUND")
}
