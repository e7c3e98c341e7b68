package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	flowv1 "github.com/headrace-dev/headrace/gen/headrace/flow/v1"
	"github.com/headrace-dev/headrace/internal/awsconn"
	"github.com/headrace-dev/headrace/internal/connection"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

func TestIngestAndRetrieve(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		w.stock()
		const find = `{name: Find, retrieve: {knowledge_base: kb, query: "{input.ask}", top_k: 1, filter: {team: "{input.team}"}}}`
		succeeded(t, w.try(map[string]string{"ask": "refunds days tea", "team": "office"}, find), "Tea is at four.")
		succeeded(t, w.try(map[string]string{"ask": "tea", "team": "parts"}, find), "")
		failed(t, w.try(map[string]string{"ask": "tea"}, find), "INVALID_INPUT", "team", "null")

		succeeded(t, w.try("Tea is at five. Bring a cup.", `{name: In, ingest: {knowledge_base: kb, id: tea, chunk_size: 16, metadata: {team: office}}}`,
			`{name: Count, transform: {value: "{In.chunks}"}}`), 2)
		succeeded(t, w.try(map[string]string{"ask": "tea", "team": "office"}, find), "Tea is at five.")

		paged := map[string]any{"id": "manual", "text": "Oil it.\n\nWind it.", "pages": []map[string]any{{"page": 1, "text": "Oil it."}, {"page": 3, "text": "Wind it."}}}
		failed(t, w.try([]any{map[string]string{"id": "blank", "text": " "}, paged}, `{name: In, ingest: {knowledge_base: kb}}`), "NO_TEXT", "1 of 2", "blank")
		succeeded(t, w.try("wind", `{name: Find, retrieve: {knowledge_base: kb}}`, `{name: Page, transform: {value: "{Find.results.0.metadata.page}"}}`), 3)
		failed(t, w.try([]int{7}, `{name: In, ingest: {knowledge_base: kb}}`), "INVALID_INPUT", "document 1")
	})
}

func TestSplitTextAndGlossary(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		succeeded(t, w.try([]any{"a b;c d e", map[string]string{"text": "f"}}, `{name: S, split_text: {chunk_size: 7, overlap: 0, separator: ";"}}`), []string{"a b;", "c d e", "f"})
		succeeded(t, w.try(" ", `{name: S, split_text: {chunk_size: 50}}`), []string{})
		expectFaults(t, w, chain("f", `{name: S, split_text: {chunk_size: 5, overlap: 5}}`), []string{"overlap"})

		w.publish(`{kind: glossary, name: words, terms: [{term: SLA, definition: A promise.}, {term: lead time, definition: The wait.}, {term: art, definition: Unused.}]}`)
		const explain = `{name: G, glossary: {glossary: words}}`
		succeeded(t, w.try("Lead time of parts, by the sla?", explain), "Lead time of parts, by the sla?\n\nGlossary:\n- SLA: A promise.\n- lead time: The wait.")
		succeeded(t, w.try("parts", explain, `{name: T, transform: {value: ["{G.output}", "{G.terms}"]}}`), []any{"parts", []any{}})
	})
}

func TestLoadDocument(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		site := listen(t, func(out http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.Path == "/page":
				fmt.Fprint(out, "<html><title>Tea</title><script>hidden()</script><p>Tea is at four.</p></html>")
			case r.URL.Path == "/own/notes.txt" && r.Header.Get("Authorization") == "Bearer sesame-key":
				fmt.Fprint(out, "For members.")
			default:
				http.NotFound(out, r)
			}
		})
		const load = `{name: L, load_document: {}}`
		page := w.try(site+"/page", load, `{name: T, transform: {value: "{L.documents.0.id} {L.documents.0.title}: {L.output}"}}`).GetOutputJson()
		mentions(t, page, site+"/page Tea: ", "Tea is at four.")
		same(t, "the script is left out", strings.Contains(page, "hidden"), false)
		failed(t, w.try(site+"/own/notes.txt", load), "HTTP_ERROR", "404")
		w.publishWithSecret(fmt.Sprintf(`{kind: connection, name: own, type: http, base_url: "%s/own", secret_env: SECRET}`, site), "sesame-key")
		succeeded(t, w.try("notes.txt", `{name: L, load_document: {connection: own, url: "/{input}"}}`), "For members.")

		const stored = `{name: L, load_document: {file: input}}`
		first, long := w.upload("a.txt", []byte("One.")).GetId(), strings.Repeat("word ", 120_000)+"end"
		succeeded(t, w.try([]string{first, w.upload("b.txt", []byte(long)).GetId()}, stored), "One.\n\n"+long)
		failed(t, w.try(w.upload("blank.txt", []byte(" \n")).GetId(), stored), "NO_TEXT", "blank.txt")
	})
}

func TestAModelLoadsOnlyAnAddress(t *testing.T) {
	site := listen(t, func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, "Tea is at four.") })
	inBoth(t, func(t *testing.T, w *workspace) {
		succeeded(t, w.try("x", `{name: A, agent: {tools: [{load_document: {}}]}}`), "done")
		same(t, "the page", w.toolResults(1)[0], "Tea is at four.")
		mentions(t, w.toolResults(1)[1], "BAD_URL")
		w.publish(fmt.Sprintf(`{kind: connection, name: own, type: http, base_url: %q}`, site))
		expectFaults(t, w, chain("f", `{name: A, agent: {tools: [{load_document: {connection: own}}]}}`), []string{"must be public"})
	}, calling("load_document", `{"url": "`+site+`/tea.txt"}`, "load_document", `{"url": "tea.txt"}`), scripted.Entry{Text: "done"})
}

func TestListFilesAndLoadThemFromS3(t *testing.T) {
	s3 := testenv.S3(t)
	secret := s3.AccessKey + ":" + s3.SecretKey
	via, err := connection.New("s3", &flowv1.Connection{Type: "aws", BaseUrl: s3.Endpoint}, secret)
	check(t, err)
	client, err := awsconn.New(via)
	check(t, err)
	keys := []string{"docs/a b+c%é#.txt", "docs/z.txt"}
	for i := range 1001 { // One more than a page holds.
		keys = append(keys, fmt.Sprintf("many/%04d", i))
	}
	var uploads errgroup.Group
	uploads.SetLimit(8)
	for _, key := range keys {
		uploads.Go(func() error {
			path := "/" + s3.Bucket + "/" + strings.ReplaceAll(awsconn.Segment(key), "%2F", "/")
			put := awsconn.Request{Service: awsconn.S3, Method: http.MethodPut, Path: path, Header: http.Header{"Content-Type": {"text/plain"}}, Body: len(key)}
			return client.Do(t.Context(), http.DefaultTransport, put, 1<<20, nil)
		})
	}
	check(t, uploads.Wait())
	inBoth(t, func(t *testing.T, w *workspace) {
		const document = `{kind: connection, name: %s, type: aws, base_url: %q, secret_env: SECRET}`
		w.publishWithSecret(fmt.Sprintf(document, "s3", s3.Endpoint), secret)
		const list = `{name: List, list_files: {connection: s3, prefix: "s3://headrace/{input}"}}`
		succeeded(t, w.try("many/", list, `{name: T, transform: {template: "{{ List_documents | length }} {{ List_documents[-1].name }}"}}`), "1001 1000")
		succeeded(t, w.try("none/", list), []any{})
		succeeded(t, w.try("docs/a b+", `{name: List, list_files: {connection: s3, bucket: headrace, prefix: "{input}"}}`, `{name: T, transform: {value: "{List.output.0.key}"}}`), keys[0])
		succeeded(t, w.try("docs/", list, `{name: L, load_document: {connection: s3}}`), "18\n\n10")
		succeeded(t, w.try(keys[0], `{name: L, load_document: {connection: s3, url: "s3://headrace/{input}"}}`), "18")
		failed(t, w.try("s3://headrace/gone.txt", `{name: L, load_document: {connection: s3}}`), "S3_ERROR", "NoSuchKey", "gone.txt")
		w.publishWithSecret(fmt.Sprintf(document, "stale", s3.Endpoint), s3.AccessKey+":wrong-secret")
		failed(t, w.try("", `{name: List, list_files: {connection: stale, bucket: headrace}}`), "S3_ERROR", "SignatureDoesNotMatch")
	})
}
