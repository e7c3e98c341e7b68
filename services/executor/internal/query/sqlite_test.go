package query

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"time"

	_ "modernc.org/sqlite"

	"github.com/xuri/excelize/v2"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/value"
)

func sqliteFile(t *testing.T, statements ...string) []byte {
	path := filepath.Join(t.TempDir(), "test.db")
	db := must(sql.Open("sqlite", path))
	must(db.ExecContext(t.Context(), "PRAGMA journal_mode = WAL;"+strings.Join(statements, ";")))
	must(0, db.Close())
	return must(os.ReadFile(path))
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	image := sqliteFile(t, schemaStatements...)
	db := must(Load(t.Context(), []File{{"pets.db", image}}, Spelling{}))
	behaves(t, db, "?", endless+"SELECT i FROM n WHERE i < 2")
	gives(t, db, ask("SELECT $2 AS a, $1 AS b, x'00ff' AS c, 1e999 AS d, '' AS e, x'' AS f", true, value.Number("0.1")), `[{"a":0.1,"b":1,"c":"AP8=","d":"Infinity","e":"","f":""}]`)
	fails(t, db, ask("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 150) SELECT zeroblob(4000000) || i AS b FROM n ORDER BY b"), "MEMORY_LIMIT")
	fails(t, db, ask(`SELECT "breed" FROM pets`), ReasonFailed)

	dir := t.TempDir()
	for _, statement := range []string{
		"ATTACH '" + dir + "/a.db' AS a", "VACUUM INTO '" + dir + "/b.db'", "SELECT load_extension('" + dir + "/c')",
		"PRAGMA temp_store_directory = '" + dir + "'", "PRAGMA writable_schema = ON", "PRAGMA hard_heap_limit = 0",
	} {
		fails(t, db, write(statement), ReasonFailed)
	}
	if made := must(os.ReadDir(dir)); len(made) > 0 {
		t.Errorf("a statement made %v", made)
	}
	changed := gives(t, db, write("DELETE FROM pets WHERE id = 1 RETURNING name"), `[{"name":"Rex"}]`)
	gives(t, db, ask("SELECT count(*) AS n FROM pets"), `[{"n":3}]`)
	gives(t, must(Load(t.Context(), []File{{"new.db", changed.Image}}, Spelling{})), ask("SELECT count(*) AS n FROM pets"), `[{"n":2}]`)
	fails(t, must(Load(t.Context(), []File{{"cut.db", image[:5000]}}, Spelling{})), ask("SELECT * FROM pets"), "CORRUPT")
}

func TestSpreadsheetsGiveTheAnswersOfACleanFile(t *testing.T) {
	t.Parallel()
	const want = `[{"zip":"00742","land":"NA","sum":1234.5,"n":2000,"day":"2024-01-31"},{"zip":"10115","land":null,"sum":-0.25,"n":3,"day":"2024-02-03"}]`
	for name, text := range map[string]string{
		"clean":    "zip,land,sum,n,day\n00742,NA,1234.5,2000,2024-01-31\n10115,,-0.25,3,2024-02-03\n",
		"German":   "\ufeffUmsatz;;;;\r\n\r\nzip;land;sum;n;day\r\n00742;NA;1.234,50 €;2.000;31.01.2024\r\n;;;;\r\n10115;;-0,25 €;3;03.02.2024\r\n",
		"American": "zip,land,sum,n,day\n00742,NA,\"$1,234.50\",\"2,000\",1/31/2024\n10115,,($0.25),3,2/3/2024\n",
		"French":   "zip\tland\tsum\tn\tday\n00742\tNA\t1\u202f234,5\t2 000\t31/01/24\n10115\t\t−0,25\t3\t03/02/24\n",
		"Swiss":    "zip;land;sum;n;day\n00742;NA;1'234.50;2'000;31 Jan 2024\n10115;;-.25;3;February 3, 2024\n",
	} {
		t.Run(name, func(t *testing.T) {
			gives(t, must(Load(t.Context(), []File{{"sales.csv", []byte(text)}}, Spelling{})), ask("SELECT * FROM sales"), want)
		})
	}
}

func TestOddColumns(t *testing.T) {
	t.Parallel()
	const text = "a,A,,a_2,\"x\"\"; --\",cost\n1,+4912,NA,12345678901234567890,1.2.3,$1\n2,+4913,5,1,12E3,€2\n"
	db := must(Load(t.Context(), []File{{"t.csv", []byte(text)}, {"T.csv", []byte("only\n")}}, Spelling{}))
	gives(t, db, ask("SELECT * FROM t"), `[{"a":1,"A_3":"+4912","column_3":"NA","a_2":"12345678901234567890","x\"; --":"1.2.3","cost":"$1"},`+
		`{"a":2,"A_3":"+4913","column_3":5,"a_2":"1","x\"; --":"12E3","cost":"€2"}]`)
	gives(t, db, ask("SELECT * FROM T_2"), `[]`)
	if notes := strings.Join(db.Notes, "\n"); !strings.Contains(notes, "'NA'") || !strings.Contains(notes, "mixes") {
		t.Errorf("notes: %s", notes)
	}
}

func TestWhatIsAmbiguousIsNamed(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		cell, field string
		spelling    Spelling
		want        string
	}{
		{"1.234", "decimal_separator", Spelling{Decimal: "comma"}, `1234`},
		{"1,234", "decimal_separator", Spelling{Decimal: "comma"}, `1.234`},
		{"01/02/2024", "date_order", Spelling{DateOrder: "mdy"}, `"2024-01-02"`},
	} {
		files := []File{{"t.csv", []byte("id;v\n1;" + c.cell + "\n")}}
		if _, err := Load(t.Context(), files, Spelling{}); fault.Reason(err) != "AMBIGUOUS_TABLE" || !strings.Contains(err.Error(), c.cell) || !strings.Contains(err.Error(), c.field) {
			t.Errorf("%s: %v", c.cell, err)
		}
		gives(t, must(Load(t.Context(), files, c.spelling)), ask("SELECT v FROM t"), `[{"v":`+c.want+`}]`)
	}
}

func TestRowsThatAreNoDataAreLeftOut(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"k,v\n-,kg\na,1\nb,２\nTotal,3\n": `[{"n":2,"v":3}]`,
		"```csv\nk,v\na,1\nb,2\n```\n":   `[{"n":2,"v":3}]`,
		"k,v\nShell,1\nBP,2\nTotal,4\n":  `[{"n":3,"v":7}]`,
		"k,v\na,n/a\nb,1\nc,2\n":         `[{"n":3,"v":3}]`,
	} {
		gives(t, must(Load(t.Context(), []File{{"t.csv", []byte(text)}}, Spelling{})), ask("SELECT count(*) AS n, sum(v) AS v FROM t"), want)
	}
}

func TestAWorkbookHasATableForEachSheet(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	must(book.NewSheet("Sales 2024"))
	for at, row := range map[string][]any{"A1": {"Report"}, "A3": {"zip", "sum", "day"}, "A4": {"00742", 1234.5, time.Date(2024, 2, 3, 0, 0, 0, 0, time.UTC)}} {
		must(0, book.SetSheetRow("Sales 2024", at, &row))
	}
	must(0, book.SetCellStyle("Sales 2024", "B4", "B4", must(book.NewStyle(&excelize.Style{NumFmt: 4}))))
	must(0, book.SetCellStyle("Sales 2024", "C4", "C4", must(book.NewStyle(&excelize.Style{NumFmt: 14}))))
	db := must(Load(t.Context(), []File{{"b.xlsx", must(book.WriteToBuffer()).Bytes()}}, Spelling{}))
	gives(t, db, ask(`SELECT * FROM "Sales 2024"`), `[{"zip":"00742","sum":1234.5,"day":"2024-02-03"}]`)
}
