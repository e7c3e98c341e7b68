package table_test

import (
	"bytes"
	"encoding/csv"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/headrace-dev/headrace/internal/table"
	"github.com/headrace-dev/headrace/internal/testenv/fuzzing"
)

// wellShaped checks what [table.Table] promises.
func wellShaped(t *testing.T, got *table.Table) {
	used := make([]bool, len(got.Columns))
	for _, row := range cells(got) {
		if len(row) != len(used) || strings.Join(row, "") == "" {
			t.Fatalf("the row %q does not fit %+v", row, got)
		}
		for i, cell := range row {
			if used[i] = used[i] || cell != ""; cell != strings.TrimSpace(cell) || !utf8.ValidString(cell) {
				t.Fatalf("the value %q is not clean", cell)
			}
		}
	}
	if slices.Contains(used, false) {
		t.Fatalf("%+v has an empty column", got)
	}
}

func FuzzCSV(f *testing.F) {
	for _, text := range []string{
		"part,city\n00742,\"Malmö, \"\"S\"\"\"\n", "Title\n\na;b;\n1;2,5;\n", "sep=:\r\na:b\r\n\"x\r\ny\":\"x\ny\"\r\n", "\xff\xfea\x00\t\x00b\x00", "a|b\r5\" pipe|\xe9\r", ",name\n0,Ada",
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		fuzzing.Bounded(t, len(data))
		got, err := table.CSV(data)
		if err != nil {
			fuzzing.Refusal(t, err)
			return
		}
		wellShaped(t, got)
		if utf8.Valid(data) && !bytes.HasPrefix(data, []byte("\uFEFF")) {
			if marked, err := table.CSV(append([]byte("\uFEFF"), data...)); err != nil || !reflect.DeepEqual(marked, got) {
				t.Fatalf("%q gives %+v, and with a byte-order mark %+v, %v", data, got, marked, err)
			}
		}
		// Saved again under a full header, every row comes back.
		want := append([][]string{slices.Repeat([]string{"h"}, len(got.Columns))}, cells(got)...)
		saved := bytes.NewBufferString("sep=,\r\n")
		if err := csv.NewWriter(saved).WriteAll(want); err != nil {
			t.Fatal(err)
		}
		if again, err := table.CSV(saved.Bytes()); err != nil || !reflect.DeepEqual(cells(again), want) {
			t.Fatalf("%q gives %+v, %v; want %q", saved, again, err, want)
		}
	})
}

func FuzzXLSX(f *testing.F) {
	plain, err := table.XLSX(f.Context(), workbookOf(`<row><c t="s"><v>0</v></c><c s="1"><v>0.5</v></c></row>`, "", "part", "0%"))
	if err != nil || len(plain) != 1 || !slices.Equal(plain[0].Columns, []string{"part", "50%"}) {
		f.Fatalf("the fuzzer's workbook is not read: %v, %v", plain, err)
	}
	f.Add(`<row r="1"><c r="A1" t="s"><v>0</v></c><c r="B1" t="inlineStr"><is><t>n</t></is></c></row><row r="3"><c r="A3" s="1"><v>45000</v></c><c r="B3"><v>1.5</v></c></row>`,
		`<mergeCell ref="A3:A4"/>`, "part", "d/m/yy")
	f.Add(`<row><c t="s"><v>0</v></c><c t="b"><v>1</v></c></row><row r="2"><c r="D2" t="s"><v>0</v></c><c t="e"><v>#N/A</v></c></row><row><c r="D3" s="1"><v>-2</v></c></row>`,
		`<mergeCell ref="A1:C2"/>`, "a_x000D_b", "#,##0.00;(0%)")
	f.Fuzz(func(t *testing.T, rows, merged, shared, format string) {
		// A few bytes may name a far cell, so the bound is on cells and not on the file's size.
		fuzzing.Bounded(t, table.MaxCells/40)
		tables, err := table.XLSX(t.Context(), workbookOf(rows, merged, shared, format))
		if err != nil {
			fuzzing.Refusal(t, err)
		}
		for _, got := range tables {
			wellShaped(t, got)
		}
	})
}

// workbookOf has one sheet, one shared text and one number format.
func workbookOf(rows, merged, shared, format string) []byte {
	const spreadsheetML = `xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"`
	const relation = `<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/`
	return fuzzing.Zip(
		"[Content_Types].xml", `<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"/>`,
		"_rels/.rels", relation+`officeDocument" Id="b" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels", relation+`worksheet" Id="s" Target="worksheets/sheet1.xml"/></Relationships>`,
		"xl/workbook.xml", `<workbook `+spreadsheetML+` xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"><sheets><sheet name="S" sheetId="1" r:id="s"/></sheets></workbook>`,
		"xl/sharedStrings.xml", `<sst `+spreadsheetML+`><si><t>`+shared+`</t></si></sst>`,
		"xl/styles.xml", `<styleSheet `+spreadsheetML+`><numFmts><numFmt numFmtId="164" formatCode="`+format+`"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`,
		"xl/worksheets/sheet1.xml", `<worksheet `+spreadsheetML+`><sheetData>`+rows+`</sheetData><mergeCells>`+merged+`</mergeCells></worksheet>`)
}
