package main

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/html"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
)

// documentKind is read at its size and at a tenth of that.
type documentKind struct {
	file, unit string
	size       int
	generate   func(size int) []byte
	// floor only takes the same bytes apart. A PDF has none.
	floor   func([]byte) error
	isTable bool
}

func documentKinds() []documentKind {
	return []documentKind{
		{"report.pdf", "pages", 500, func(pages int) []byte { return pdfOfPages(pages, 45) }, nil, false},
		{"sales.csv", "rows", 1_000_000, csvOfRows, func(data []byte) error { _, err := csv.NewReader(bytes.NewReader(data)).ReadAll(); return err }, true},
		{"sales.xlsx", "rows", 100_000, xlsxOfRows, tokenizeParts, true},
		{"report.docx", "paragraphs", 50_000, docxOfParagraphs, tokenizeParts, false},
		{"report.html", "sections", 10_000, htmlOfSections, func(data []byte) error { _, err := html.Parse(bytes.NewReader(data)); return err }, false},
	}
}

func tokenizeParts(data []byte) error {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	for i := 0; err == nil && i < len(archive.File); i++ {
		var part io.Reader
		part, err = archive.File[i].Open()
		for decoder := xml.NewDecoder(part); err == nil; {
			_, err = decoder.RawToken()
		}
		if errors.Is(err, io.EOF) {
			err = nil
		}
	}
	return err
}

// newAnalystMock returns a model that looks at the table, sums a column, and answers with the sum that it was told.
func newAnalystMock() *httptest.Server {
	calls := [][2]string{{"describe_table", `{"table":"sales"}`}, {"query", `{"statement":"SELECT sum(units) AS total FROM sales"}`}}
	total := regexp.MustCompile(`total\\":\d+`)
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		said, finish := fmt.Sprintf(`{"role":"assistant","content":"%s"}`, total.Find(body)), "stop"
		if done := bytes.Count(body, []byte(`"tool_call_id"`)); done < len(calls) {
			said, finish = fmt.Sprintf(`{"role":"assistant","tool_calls":[{"index":0,"id":"call_%d","type":"function","function":{"name":%q,"arguments":%q}}]}`,
				done, calls[done][0], calls[done][1]), "tool_calls"
		}
		answerAsModel(w, body, said, finish)
	}))
}

func documents(ctx context.Context, l *lab) error {
	model := newAnalystMock()
	defer model.Close()
	flows := strings.Join([]string{
		fmt.Sprintf("{kind: connection, name: mock, type: openai, base_url: %q}\n", model.URL+"/v1"),
		"{name: load, nodes: [{name: Start, start: {}}, {name: Load, load_document: {file: run.files}}, " +
			`{name: End, transform: {template: "{{ current_output[-40:] }}"}}, {name: Done, output: {}}]}` + "\n",
		chainOf("ask", 1, "csv_agent: {model: mock/analyst}"),
		chainOf("rows", 1, `sql: {file: run.files, statement: "SELECT * FROM sales WHERE units = 10", max_rows: 100000, max_bytes: 16000000}`),
	}, "---\n")
	for _, as := range []layout{onSQLite, split} {
		printHeader(string(as), "A tenth of it", "Time", "Against the floor", "CPU", "Peak resident", "Of that, added", "Growth per unit")
		for _, kind := range documentKinds() {
			if l.wants(kind.file + ", " + string(as)) {
				if err := l.readDocuments(ctx, as, flows, kind); err != nil {
					return fmt.Errorf("%s: %w", kind.file, err)
				}
			}
		}
		fmt.Println()
		if l.wants("100 MB, " + string(as)) {
			if err := l.transfers(ctx, as); err != nil {
				return err
			}
		}
	}
	return nil
}

type timedStep struct {
	name string
	do   func() error
}

// longestRepeated is how long a document's rounds may have taken for another to begin.
const longestRepeated = 5 * time.Second

func (l *lab) readDocuments(ctx context.Context, as layout, flows string, kind documentKind) error {
	p, err := l.deploy(ctx, as, flows)
	if err != nil {
		return err
	}
	defer p.stop()
	var costs [3]map[string][]expense
	var steps []timedStep
	var data []byte
	// The first size only warms the server up.
	for i, size := range []int{10, kind.size / 10, kind.size} {
		data, costs[i] = kind.generate(size), map[string][]expense{}
		for round, began := 0, time.Now(); round == 0 || i > 0 && round < l.rounds && time.Since(began) < longestRepeated; round++ {
			if steps, err = l.documentSteps(ctx, p, kind, size, data); err != nil {
				return err
			}
			for _, step := range steps {
				cost, err := p.expenseOf(step.do)
				if err != nil {
					return fmt.Errorf("%s of %d %s: %w", step.name, size, kind.unit, err)
				}
				costs[i][step.name] = append(costs[i][step.name], cost)
			}
		}
	}
	began := time.Now()
	if kind.floor != nil {
		err = kind.floor(data)
	}
	floor := time.Since(began).Seconds()
	for _, step := range steps {
		small, large, against := middleExpense(costs[1][step.name]), middleExpense(costs[2][step.name]), ""
		if kind.floor != nil && step.name != "upload" {
			against = fmt.Sprintf("%.1fx", large.seconds/floor)
		}
		name, growth := fmt.Sprintf("%s, %d %s, %.1f MB: %s", kind.file, kind.size, kind.unit, float64(len(data))/1e6, step.name), large.seconds/small.seconds/10
		printRow(name, fmt.Sprintf("%.3f s", small.seconds), fmt.Sprintf("%.3f s", large.seconds), against,
			fmt.Sprintf("%.2f s", large.cpu), fmt.Sprintf("%.0f MB", large.peakMB), fmt.Sprintf("%.0f MB", large.addedMB), fmt.Sprintf("%.2fx", growth))
		if step.name != "upload" {
			l.atMost(fmt.Sprintf("Growth, %s: %s, %s", kind.file, step.name, as), growth, 1.5, "x")
		}
	}
	return err
}

func middleExpense(all []expense) expense {
	return slices.SortedFunc(slices.Values(all), func(a, b expense) int { return int(1e6 * (a.seconds - b.seconds)) })[len(all)/2]
}

// documentSteps begin with a new upload, and end in a new knowledge base, which is searched by keyword.
func (l *lab) documentSteps(ctx context.Context, p *platform, kind documentKind, size int, data []byte) ([]timedStep, error) {
	var id string
	folder := l.folder()
	path, base := filepath.Join(folder, kind.file), "kb"+filepath.Base(folder)
	run := func(flow, want string, times int) func() error {
		return func() error {
			run, err := p.api.Runs.StartRun(ctx, &executorv1.StartRunRequest{Flow: flow, InputJson: `"How many units?"`, Files: []string{id}, Wait: true})
			if err == nil && strings.Count(run.GetOutputJson(), want) != times {
				return fmt.Errorf("the run gave %.200s %v", run.GetOutputJson(), run.GetError())
			}
			return err
		}
	}
	steps := []timedStep{
		{"upload", func() (err error) { id, err = p.uploadStream(ctx, kind.file, bytes.NewReader(data)); return err }},
		{"load_document", run("load", lastWords, 1)},
	}
	if total := fmt.Sprintf(`:%d"`, size/10*55); kind.isTable {
		steps = append(steps, timedStep{"csv_agent, first question", run("ask", total, 1)}, timedStep{"csv_agent, second question", run("ask", total, 1)},
			timedStep{"sql, giving a tenth of the rows", run("rows", `"units":10`, size/10)})
	}
	return append(steps, timedStep{"kb ingest", func() error {
		if said, err := p.againstServer(ctx, l.binary, "kb", "ingest", base, path).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, said)
		}
		return nil
	}}, timedStep{"first search", func() error {
		found, err := p.api.Retrieval.Search(ctx, &retrievalv1.SearchRequest{Name: base, Query: lastWords})
		if err == nil && len(found.GetResults()) == 0 {
			return errors.New("the document's end was not found")
		}
		return err
	}}), os.WriteFile(path, data, 0o600)
}
