package e2e

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	executorv1 "github.com/headrace-dev/headrace/gen/headrace/executor/v1"
	"github.com/headrace-dev/headrace/internal/testenv"
	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

var petStatements = []string{"CREATE TABLE pets (id int PRIMARY KEY, name text)", "INSERT INTO pets VALUES (1, 'Rex'), (2, 'Tom')"}

func querying(statements ...string) scripted.Entry {
	var pairs []string
	for _, statement := range statements {
		pairs = append(pairs, "query", fmt.Sprintf(`{"statement": %q}`, statement))
	}
	return calling(pairs...)
}

// tryWith is try with attached files.
func (w *workspace) tryWith(files []string, nodes ...string) *executorv1.Run {
	w.t.Helper()
	return w.submit(&executorv1.StartRunRequest{Source: w.source(chain("try", nodes...)), InputJson: `"Go on"`, Files: files, Wait: true})
}

// connectPostgres publishes a new database as the connection db, and returns its address.
func (w *workspace) connectPostgres() string {
	testenv.Program(w.t, "postgres")
	server, err := postgres()
	check(w.t, err)
	address := server.NewDatabase(w.t)
	w.publish(fmt.Sprintf("{kind: connection, name: db, type: postgres, base_url: %q}", strings.Replace(address, "postgres:", "postgresql+psycopg2:", 1)))
	return address
}

func (w *workspace) addPets() {
	for _, statement := range petStatements {
		inState(w.t, w.try("", fmt.Sprintf("{name: S, sql: {connection: db, allow_writes: true, statement: %q}}", statement)), executorv1.Run_SUCCEEDED)
	}
}

func (w *workspace) uploadPets() []string {
	path := filepath.Join(w.t.TempDir(), "pets.db")
	db, err := sql.Open("sqlite", path)
	check(w.t, err)
	_, err = db.ExecContext(w.ctx, strings.Join(petStatements, ";"))
	check(w.t, err)
	check(w.t, db.Close())
	data, err := os.ReadFile(path)
	check(w.t, err)
	return []string{w.upload("pets.db", data).GetId()}
}

func TestAModelChangesNoDatabase(t *testing.T) {
	for name, setUp := range map[string]func(*workspace) (source string, files []string){
		"postgres": func(w *workspace) (string, []string) {
			w.connectPostgres()
			w.addPets()
			return "connection: db", nil
		},
		"mysql": func(w *workspace) (string, []string) {
			w.publishWithSecret(fmt.Sprintf("{kind: connection, name: db, type: mysql, base_url: %q, secret_env: SECRET}", testenv.MySQL(w.t, "s3cret-word")), "s3cret-word")
			w.addPets()
			return "connection: db", nil
		},
		"sqlite": func(w *workspace) (string, []string) { return "file: run.files", w.uploadPets() },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			writes := querying("DELETE FROM pets", "DROP TABLE pets", "WITH x AS (SELECT 1) DELETE FROM pets", "SELECT 1; DELETE FROM pets",
				"ATTACH '"+dir+"/a.db' AS a", "VACUUM INTO '"+dir+"/b.db'", "SELECT breed FROM pets")
			const list = "SELECT name FROM pets ORDER BY id"
			inBoth(t, func(t *testing.T, w *workspace) {
				source, files := setUp(w)
				for i, node := range []string{
					"sql_agent: {max_rows: 1, " + source + "}",
					"agent: {tools: [{name: query, sql: {max_rows: 1, allow_writes: true, " + source + "}}]}",
				} {
					run := w.tryWith(files, "{name: A, "+node+"}", `{name: T, transform: {value: ["{A.response}", "{A.sql_results}"]}}`)
					sameJSON(t, "output", run.GetOutputJson(), `["Rex", [{"statement": "`+list+`", "columns": ["name"], "rows": [{"name": "Rex"}], "truncated": true}]]`)
					results := w.toolResults(3*i + 2)
					for _, result := range results[:7] {
						mentions(t, result, "Error: ")
					}
					mentions(t, results[6], "breed")
					mentions(t, results[7], "Truncated", `[{"name":"Rex"}]`)
				}
				sameJSON(t, "the rows", w.tryWith(files, "{name: S, sql: {statement: "+list+", "+source+"}}").GetOutputJson(), `[{"name": "Rex"}, {"name": "Tom"}]`)
				made, err := os.ReadDir(dir)
				check(t, err)
				same(t, "files made", len(made), 0)
			}, writes, querying(list), scripted.Entry{Text: "Rex"}, writes, querying(list), scripted.Entry{Text: "Rex"})
		})
	}
}

func TestSQLBindsParamsAndWritesOnlyWhenAllowed(t *testing.T) {
	inBoth(t, func(t *testing.T, w *workspace) {
		files := w.uploadPets()
		const insert = `file: run.files, statement: "INSERT INTO pets VALUES (3, ?)", params: ["'); {input}"]`
		failed(t, w.tryWith(files, `{name: S, sql: {`+insert+`}}`), "READ_ONLY")
		run := w.tryWith(files, `{name: S, sql: {allow_writes: true, `+insert+`}}`,
			`{name: R, sql: {file: S.file, statement: "SELECT name, ? AS n FROM pets WHERE id = 3", params: ["{S.rows_affected}"]}}`)
		sameJSON(t, "rows", run.GetOutputJson(), `[{"name": "'); Go on", "n": 1}]`)
		failed(t, w.tryWith(nil, `{name: A, csv_agent: {}}`), "INVALID_INPUT", "no file")
		failed(t, w.tryWith([]string{w.upload("t.csv", []byte("a;b\n1;1.234\n")).GetId()}, `{name: A, csv_agent: {}}`), "AMBIGUOUS_TABLE", "decimal_separator")
		same(t, "model calls", len(w.server.Requests()), 0)
	})
}

func TestSQLGoesThroughTheEgressGuard(t *testing.T) {
	t.Parallel()
	address := strings.TrimPrefix(listen(t, nil), "http://")
	for _, kind := range []string{"postgres", "mysql"} {
		text := chain("f", `{name: S, sql: {connection: db, statement: SELECT 1}}`) + fmt.Sprintf("\n---\n{kind: connection, name: db, type: %s, base_url: '%[1]s://u@%s/d'}", kind, address)
		localShell(t, "HEADRACE_EGRESS_ALLOW=example.invalid").headrace("run", writeFile(t, "f.yaml", text)).expect(t, 1, "--egress-allow")
	}
}

func TestAKilledSQLAgentRepeatsNoQuery(t *testing.T) {
	eachShape(t, func(t *testing.T, s shape) {
		p := s.own(t, withShortLease)
		second := querying("SELECT sum(n) AS total FROM t")
		w := p.workspace(t, querying("SELECT random() AS r"), second, second, scripted.Entry{Text: "done"})
		w.publish(chain("f", `{name: A, csv_agent: {}}`))
		w.server.Hold(1)
		id := w.submit(&executorv1.StartRunRequest{Flow: "f", InputJson: `"Sum it"`, Files: []string{w.upload("t.csv", []byte("n\n1\n2\n")).GetId()}}).GetId()
		before := w.toolResults(1)
		mentions(t, before[0], `[{"r":`)
		p.crash(t)
		succeeded(t, w.ended(id), "done")
		same(t, "results", w.toolResults(3), append(before, `[{"total":3}]`))
	})
}
