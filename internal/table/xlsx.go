package table

import (
	"bytes"
	"context"

	"github.com/xuri/excelize/v2"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

// XLSX returns a table for each visible sheet that has a value. Values are as
// the sheet shows them, formulas give their saved result, and dates in the
// reader's local format become 2024-12-31.
func XLSX(ctx context.Context, data []byte) (tables []*Table, err error) {
	if _, err := docfile.Office(data); err != nil {
		return nil, err
	}
	defer func() {
		if recover() != nil {
			tables, err = nil, corruptWorkbook()
		}
	}()
	// With equal limits, nothing is unpacked to temporary files.
	book, err := excelize.OpenReader(bytes.NewReader(data), excelize.Options{
		UnzipSizeLimit: docfile.MaxUnpacked, UnzipXMLSizeLimit: docfile.MaxUnpacked, ShortDatePattern: "yyyy-mm-dd",
	})
	if err != nil {
		return nil, corruptWorkbook()
	}
	defer book.Close()
	if len(book.GetSheetList()) == 0 {
		return nil, corruptWorkbook()
	}
	cells := 0
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		rows, err := sheetRows(ctx, book, name, &cells)
		if err != nil {
			return nil, err
		}
		if len(rows) == 0 {
			continue
		}
		t, err := shape(rows, findHeader(rows))
		if err != nil {
			return nil, err
		}
		if cells += len(t.Rows) * len(t.Columns); cells > 2*MaxCells { // Padding short rows takes room too.
			return nil, tooManyCells()
		}
		t.Name, tables = name, append(tables, t)
	}
	return tables, nil
}

func sheetRows(ctx context.Context, book *excelize.File, name string, cells *int) (rows [][]string, err error) {
	sheet, err := book.Rows(name)
	if err != nil {
		return nil, corruptWorkbook()
	}
	defer sheet.Close()
	for sheet.Next() && ctx.Err() == nil {
		row, err := sheet.Columns()
		if err != nil {
			return nil, corruptWorkbook()
		}
		if *cells += max(1, len(row)); *cells > MaxCells {
			return nil, tooManyCells()
		}
		if trim(row) {
			rows = append(rows, row)
		}
	}
	if sheet.Error() != nil {
		return nil, corruptWorkbook()
	}
	return rows, ctx.Err()
}

func corruptWorkbook() error {
	return fault.Invalid(docfile.Corrupt, "the file is corrupt, or is not an Excel workbook")
}
