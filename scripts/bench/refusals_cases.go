package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
)

// newGigabyteMock returns a service and a model whose answers go on for a gigabyte, unless the caller hangs up.
func newGigabyteMock() *httptest.Server {
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mediaType, start, piece := "application/json", `{"text":"`, strings.Repeat("x", 4096)
		if bytes.Contains(body, []byte(`"stream":true`)) {
			mediaType, start, piece = "text/event-stream", "", mockDelta(piece)
		}
		w.Header().Set("Content-Type", mediaType)
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader(start), repeatedText(piece, 1<<30/len(piece))))
	}))
}

// repeatedText gives a text at least so many times, without holding it all.
func repeatedText(text string, count int) io.Reader {
	block, blocks := strings.Repeat(text, 1024), make([]io.Reader, (count+1023)/1024)
	for i := range blocks {
		blocks[i] = strings.NewReader(block)
	}
	return io.MultiReader(blocks...)
}

func excesses(endlessURL string) []excess {
	one := func(node string) string { return chainOf("excess", 1, node) }
	template := func(text string) string { return one(fmt.Sprintf("transform: {template: %q}", text)) }
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	repeated := func(text string, count int) func() []byte {
		return func() []byte { return bytes.Repeat([]byte(text), count) }
	}
	echo, load, query := template("x"), one("load_document: {file: run.files}"), one(`sql: {file: run.files, statement: "SELECT 1"}`)
	aliases, subflows := "- &a0 [x, x, x, x, x, x, x, x, x]\n", ""
	for i := range 20 {
		aliases += fmt.Sprintf("      - &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for i := range 500 {
		subflows += chainOf(fmt.Sprint("f", i), 1, fmt.Sprintf("subflow: {flow: f%d}", i+1)) + "---\n"
	}
	var documents strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&documents, "---\n{kind: knowledge_base, name: k%d}\n", i)
	}
	longRow := "<row>" + strings.Repeat("<c><v>1</v></c>", 100) + "</row>"
	return []excess{
		{name: "A request of 100 MB", limit: "--max-request-bytes", flow: echo, input: `"` + strings.Repeat("x", 100e6) + `"`},
		{name: "An upload of 400 MB", limit: "--max-file-bytes", flow: echo, file: "large.txt", content: repeated("x", 400e6)},
		{name: "A flow file of 15 MB", limit: "--max-flow-bytes", flow: echo + strings.Repeat("# note\n", 15e6/8)},
		{name: "80,000 nodes", limit: "--max-nodes", flow: chainOf("excess", 80_000, "transform: {template: x}")},
		{name: "50,000 documents in a file", limit: "10000", flow: echo + documents.String()},
		{name: "YAML aliases for 9^21 items", limit: "--max-flow-bytes", flow: "name: excess\nnodes:\n- name: Call\n  http:\n    url: " + endlessURL + "\n    json:\n      " + aliases},
		{name: "YAML nested a million deep", limit: "--max-nesting", flow: one("http: {url: \"" + endlessURL + "\", json: " + nested(1e6) + "}")},
		{name: "An input nested five million deep", limit: "--max-nesting", flow: echo, input: nested(5e6)},
		{name: "An input of seven million items", limit: "--max-list-items", flow: echo, input: "[" + strings.Repeat("1,", 7e6) + "1]"},
		{name: "Subflows 500 deep", limit: "--max-subflow-depth", flow: subflows + chainOf("f500", 1, "transform: {template: x}")},
		{name: "A template of 10^12 steps", limit: "--max-template-steps", flow: template("{% set r = range(10000) %}{% for a in r %}{% for b in r %}{% for c in r %}{% endfor %}{% endfor %}{% endfor %}")},
		{name: "A template that writes 10 GB", limit: "--max-template-bytes", flow: template("{% for a in range(10000) %}{{ 'x' * 1000000 }}{% endfor %}")},
		{name: "A macro that calls itself", limit: "200", flow: template("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}")},
		{name: "A value of 100 GB", limit: "--max-value-bytes", flow: one(`iteration: {template: "{{ 'x' * 1000000 }}"}`), input: "[" + strings.Repeat("1,", 99_999) + "1]"},
		{name: "A text cut into ten million chunks", limit: "--max-list-items", flow: one("split_text: {chunk_size: 1, overlap: 0}"), input: `"` + strings.Repeat("x", 10e6) + `"`},
		{name: "An HTTP reply of 1 GB", limit: "--max-reply-bytes", flow: one(`http: {url: "` + endlessURL + `"}`)},
		{name: "A model's answer of 1 GB", limit: "--max-reply-bytes", flow: one("model: {model: mock/endless}")},
		{name: "A document of 1 GB at an address", limit: "--max-file-bytes", flow: one(`load_document: {url: "` + endlessURL + `"}`)},
		{name: "An ingest of ten million chunks", limit: "500000 chunks", flow: one("ingest: {knowledge_base: kb, chunk_size: 1, overlap: 0}"), input: `"` + strings.Repeat("x", 10e6) + `"`},
		{name: "A PDF of 50,000 pages", limit: "10000 pages", flow: load, file: "large.pdf", content: func() []byte { return pdfOfPages(50_000, 1) }},
		{name: "A text of 190 MB", limit: "64 MiB", flow: load, file: "large.txt", content: repeated("some text\n", 19e6)},
		{name: "A JSON file of 190 MB", limit: "64 MiB", flow: load, file: "large.jsonl", content: repeated(`{"a":"some text b"}`+"\n", 9.5e6)},
		{name: "An HTML page of 100 MB", limit: "16 MiB", flow: load, file: "large.html", content: repeated("<p>text</p>", 9e6)},
		{name: "A CSV file of 95 million cells", limit: "10000000 cells", flow: query, file: "large.csv", content: repeated("1,2,3,4,5\n", 19e6)},
		{name: "A CSV file with 190 MB of text", limit: "64 MiB", flow: load, file: "large.csv", content: repeated(strings.Repeat("x", 49)+","+strings.Repeat("y", 49)+"\n", 1.9e6)},
		{name: "An XLSX file that unpacks to 1 GB", limit: "256 MiB", flow: query, file: "large.xlsx", content: func() []byte { return workbookOf(repeatedText(longRow, 700_000), "") }},
		{name: "An XLSX file of 16 million cells", limit: "10000000 cells", flow: query, file: "large.xlsx", content: func() []byte { return workbookOf(repeatedText(longRow, 160_000), "") }},
		{name: "A DOCX file that unpacks to 1 GB", limit: "256 MiB", flow: load, file: "large.docx", content: func() []byte { return wordFileOf(repeatedText("<w:p/>", 170e6)) }},
		{name: "A DOCX file with 240 MB of text", limit: "64 MiB", flow: load, file: "large.docx", content: func() []byte {
			return wordFileOf(io.MultiReader(strings.NewReader("<w:p><w:r><w:t>"), repeatedText("some text ", 24e6), strings.NewReader("</w:t></w:r></w:p>")))
		}},
		{name: "A query that needs 100 GB", limit: "256 MiB", file: "small.csv", content: repeated("1,2\n", 3), flow: one(`sql: {file: run.files, statement: "` +
			`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 100000) SELECT zeroblob(1000000) FROM n ORDER BY -i"}`)},
	}
}
