package table_test

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/table"
)

func cells(t *table.Table) [][]string { return append([][]string{t.Columns}, t.Rows...) }

func TestSavedFormsGiveTheSameRows(t *testing.T) {
	const clean = "part,city,price\n00742,Malmö,\"1,5\"\nNA,,\"2,5\"\n"
	const semicolons = "part;city;price\n00742;Malmö;1,5\nNA;;2,5\n"
	want := [][]string{{"part", "city", "price"}, {"00742", "Malmö", "1,5"}, {"NA", "", "2,5"}}
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(semicolons, ";", "\t"))
	western, _ := charmap.Windows1252.NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean": clean, "semicolons": semicolons, "UTF-16 with tabs": wide, "Windows-1252": western,
		"mark":         "\uFEFF" + clean,
		"old Mac":      strings.ReplaceAll(clean, "\n", "\r"),
		"declared":     "sep=:\r\n" + strings.ReplaceAll(semicolons, ";", ":"),
		"title":        "Parts, by city\nMarch\n\n" + semicolons,
		"padded title": "Parts,,\n,,\n" + clean + ",,\n\n",
		"empty column": strings.ReplaceAll(semicolons, "\n", ";\n"),
		"spaces":       strings.ReplaceAll(semicolons, ";", " ; "),
	} {
		if got, err := table.CSV([]byte(text)); err != nil || !reflect.DeepEqual(cells(got), want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestNarrowTables(t *testing.T) {
	for text, want := range map[string][][]string{
		"note\nred, green\nblue\nblack":  {{"note"}, {"red, green"}, {"blue"}, {"black"}},
		"a,b\r\n\"x\ny\",\"x\r\ny\"\r\n": {{"a", "b"}, {"x\ny", "x\r\ny"}},
		",name\n0,Ada":                   {{"", "name"}, {"0", "Ada"}},
		"item,n\n5\" pipe,2\nnail":       {{"item", "n"}, {`5" pipe`, "2"}, {"nail", ""}},
	} {
		if got, err := table.CSV([]byte(text)); err != nil || !reflect.DeepEqual(cells(got), want) {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestDoubtIsNamed(t *testing.T) {
	for text, want := range map[string][2]string{
		"a,b;c\n1,2;3\n":          {docfile.Ambiguous, "sep="},
		"a,b,c\n1,2,3\n1,2,5,3\n": {docfile.Ambiguous, "line 3 has 4 values"},
		"a,b\n1,\"open\n2,3\n":    {docfile.Corrupt, "line 2"},
		",,\n":                    {docfile.NoText, "empty"},
		"a\x00,\x00b\x00":         {docfile.Unsupported, "UTF-16"},
	} {
		if _, err := table.CSV([]byte(text)); fault.Reason(err) != want[0] || !strings.Contains(err.Error(), want[1]) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func TestAWorkbookReadsAsItShows(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	book := excelize.NewFile()
	must(book.SetCellValue("Sheet1", "B1", "Parts"))
	must(book.SetSheetRow("Sheet1", "B3", &[]any{"part", "due", "n"}))
	must(book.SetSheetRow("Sheet1", "B5", &[]any{"00742", time.Date(2024, 2, 3, 0, 0, 0, 0, time.UTC), 1.5}))
	date, err := book.NewStyle(&excelize.Style{NumFmt: 14})
	must(err)
	must(book.SetCellStyle("Sheet1", "C5", "C5", date))
	_, err = book.NewSheet("Hidden")
	must(err)
	must(book.SetCellValue("Hidden", "A1", "private"))
	must(book.SetSheetVisible("Hidden", false))
	saved, err := book.WriteToBuffer()
	must(err)

	got, err := table.XLSX(t.Context(), saved.Bytes())
	must(err)
	want := &table.Table{Name: "Sheet1", Title: []string{"Parts"}, Columns: []string{"part", "due", "n"}, Rows: [][]string{{"00742", "2024-02-03", "1.5"}}}
	if len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got %d tables, the first %+v", len(got), got[0])
	}
}

func TestMergedCellsAndTablesSideBySide(t *testing.T) {
	book := excelize.NewFile()
	for at, row := range map[string][]any{
		"A1": {"Sales"}, "A2": {"region", "n"}, "A3": {"north", 1}, "B4": {2}, "A6": {"south", 3},
		"D3": {"rate", "year"}, "D4": {5, 2024},
	} {
		if err := book.SetSheetRow("Sheet1", at, &row); err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(book.MergeCell("Sheet1", "A1", "B1"), book.MergeCell("Sheet1", "A3", "A4")); err != nil {
		t.Fatal(err)
	}
	saved, _ := book.WriteToBuffer()
	tables, err := table.XLSX(t.Context(), saved.Bytes())
	got := ""
	for _, each := range tables {
		got += fmt.Sprint(each.Title, cells(each))
	}
	if want := "[Sales] [[region n] [north 1] [north 2] [south 3]][] [[rate year] [5 2024]]"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
