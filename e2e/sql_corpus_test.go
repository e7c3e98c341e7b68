//go:build corpus

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/headrace-dev/headrace/internal/testenv/scripted"
)

// The answers are those of Chinook's own SQLite file.
func TestCorpusChinook(t *testing.T) {
	read := func(name string) []byte {
		data, err := os.ReadFile(filepath.Join(os.Getenv("HEADRACE_CORPUS"), "chinook", name))
		check(t, err)
		return data
	}
	tables := fromJSON[map[string]struct{ Columns []struct{ Name, Type string } }](t, string(read("schema.json")))
	turn := []scripted.Entry{calling("describe_table", `{"table": "invoice"}`), querying(
		`SELECT round(sum("Total"), 2) AS v FROM "Invoice"`,
		`SELECT "BillingCountry" AS k, round(sum("Total"), 2) AS v FROM "Invoice" GROUP BY 1 ORDER BY 2 DESC LIMIT 2`,
		`SELECT "Name" AS k, count(*) AS v FROM "Album" JOIN "Artist" USING ("ArtistId") GROUP BY 1 ORDER BY 2 DESC LIMIT 2`,
		`SELECT g."Name" AS k, count(*) AS v FROM "Track" JOIN "Genre" g USING ("GenreId") GROUP BY 1 ORDER BY 2 DESC LIMIT 2`,
	), {Text: "done"}}
	inBoth(t, func(t *testing.T, w *workspace) {
		conn, err := pgconn.Connect(w.ctx, w.connectPostgres())
		check(t, err)
		defer conn.Close(w.ctx)
		var files []string
		for name, table := range tables {
			var columns []string
			for _, c := range table.Columns {
				columns = append(columns, fmt.Sprintf("%q %s", c.Name, strings.NewReplacer("NVARCHAR", "varchar", "DATETIME", "timestamp").Replace(c.Type)))
			}
			data := read(name + ".csv")
			check(t, conn.Exec(w.ctx, fmt.Sprintf("CREATE TABLE %q (%s)", name, strings.Join(columns, ", "))).Close())
			check(t, errorOf(conn.CopyFrom(w.ctx, bytes.NewReader(data), fmt.Sprintf("COPY %q FROM STDIN (FORMAT csv, HEADER)", name))))
			files = append(files, w.upload(name+".csv", data).GetId())
		}
		for i, node := range []string{"sql_agent: {connection: db}", "csv_agent: {}"} {
			succeeded(t, w.tryWith(files, "{name: A, "+node+"}"), "done")
			mentions(t, w.conversation(3 * i)[0], `"InvoiceLine"`, `"PlaylistTrack"`)
			results := w.toolResults(3*i + 2)
			mentions(t, results[0], "BillingCountry", "Stuttgart", `"0171"`)
			for j, want := range []string{
				`[{"v":` + []string{"2328.60", "2328.6"}[i] + `}]`,
				`[{"k":"USA","v":523.06},{"k":"Canada","v":303.96}]`,
				`[{"k":"Iron Maiden","v":21},{"k":"Led Zeppelin","v":14}]`,
				`[{"k":"Rock","v":1297},{"k":"Latin","v":579}]`,
			} {
				same(t, node, results[j+1], want)
			}
		}
	}, append(turn, turn...)...)
}
