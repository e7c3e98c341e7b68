package table

import (
	"archive/zip"
	"bytes"
	"context"
	"io"
	"slices"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

// XLSX returns the tables of the visible sheets, most often one each. Values are as
// the sheet shows them, formulas give their saved result, and dates in the
// reader's local format become 2024-12-31.
func XLSX(ctx context.Context, data []byte) (tables []*Table, err error) {
	archive, err := docfile.Office(data)
	if err != nil {
		return nil, err
	}
	if hasTooManyCells(archive) {
		return nil, tooManyCells()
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
	cells, sources := 0, sheetXML(book)
	for _, name := range book.GetSheetList() {
		if visible, _ := book.GetSheetVisible(name); !visible {
			continue
		}
		found, err := sheetTables(ctx, book, name, sources[name], &cells)
		if err != nil {
			return nil, err
		}
		tables = append(tables, found...)
	}
	return tables, nil
}

// hasTooManyCells counts the ends of cells in little memory, and in a small part of the time that parsing them would take.
func hasTooManyCells(archive *zip.Reader) bool {
	const end = "</c>"
	cells, block := 0, make([]byte, 256<<10)
	for _, part := range archive.File {
		if !strings.HasPrefix(part.Name, "xl/worksheets/") || part.UncompressedSize64 < MaxCells {
			continue
		}
		// A damaged part is left for the parser to name, and so is a cell that two blocks share.
		for content, err := part.Open(); err == nil && cells <= MaxCells; {
			var n int
			n, err = io.ReadFull(content, block)
			cells += bytes.Count(block[:n], []byte(end))
		}
	}
	return cells > MaxCells
}

// sheetTables adds to cells all that it reads or makes.
func sheetTables(ctx context.Context, book *excelize.File, name string, source []byte, cells *int) (tables []*Table, err error) {
	sheet, err := sheetRows(ctx, book, name, cells)
	if err != nil {
		return nil, err
	}
	if err := sheet.unmerge(source, cells); err != nil {
		return nil, err
	}
	parts, err := sheet.separate(cells)
	if err != nil {
		return nil, err
	}
	for _, rows := range parts {
		if rows = slices.DeleteFunc(rows, func(row []string) bool { return filled(row) == 0 }); len(rows) == 0 {
			continue
		}
		for _, row := range rows {
			*cells -= len(row)
		}
		t, err := shape(rows, findHeader(rows))
		if err != nil {
			return nil, err
		}
		if *cells += len(rows) * cap(t.Columns); *cells > MaxCells { // Short rows have been padded.
			return nil, tooManyCells()
		}
		t.Name, tables = name, append(tables, t)
	}
	return tables, nil
}

func sheetRows(ctx context.Context, book *excelize.File, name string, cells *int) (rows grid, err error) {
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
		trim(row)
		rows = append(rows, row)
	}
	if sheet.Error() != nil {
		return nil, corruptWorkbook()
	}
	return rows, ctx.Err()
}

func corruptWorkbook() error {
	return fault.Invalid(docfile.Corrupt, "the file is corrupt, or is not an Excel workbook")
}
