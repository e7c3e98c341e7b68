// Package table reads CSV and XLSX files as spreadsheets save them. Values
// stay text, as typed: 00742 keeps its zeros, and NA is not a missing value.
// Errors are faults with the reasons of package docfile.
package table

import (
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	// MaxCells bounds a file, counting the empty cells between others.
	MaxCells = 10_000_000
	// sampleRows is how far down the delimiter and the header are looked for.
	sampleRows = 50
)

// Table has no empty row or column, and no space around a value.
type Table struct {
	// Name is that of the sheet; a CSV file has none.
	Name string
	// Delimiter separated the values of a CSV file; a sheet has none.
	Delimiter rune
	// Title holds the lines above the header.
	Title []string
	// Columns is the header as typed, so names may be empty or repeat.
	Columns []string
	// Rows each have as many values as there are columns.
	Rows [][]string
}

func tooManyCells() error {
	return fault.Invalid(docfile.TooLarge, "the table is too large: it has more than %d cells; divide it", MaxCells)
}

// trim trims each value in place, and reports whether any is left.
func trim(row []string) bool {
	for i := range row {
		row[i] = strings.TrimSpace(row[i])
	}
	return filled(row) > 0
}

func filled(row []string) (n int) {
	for _, value := range row {
		if value != "" {
			n++
		}
	}
	return n
}

// findHeader returns the first row that fills more than half of the table's width.
func findHeader(rows [][]string) int {
	sample := rows[:min(len(rows), sampleRows)]
	width, left := 0, MaxCells
	for _, row := range sample {
		width = max(width, filled(row))
		left = min(left, slices.IndexFunc(row, func(value string) bool { return value != "" }))
	}
	return slices.IndexFunc(sample, func(row []string) bool {
		// A column of row labels often has no name.
		return 2*filled(row) > width || width == 2 && len(row) == left+2 && row[left] == ""
	})
}

// shape makes a table of trimmed rows, of which there is at least one.
func shape(rows [][]string, header int) (*Table, error) {
	t := &Table{}
	for _, row := range rows[:header] {
		t.Title = append(t.Title, strings.Join(slices.DeleteFunc(row, func(value string) bool { return value == "" }), " "))
	}
	rows = rows[header:]
	var used []bool
	for _, row := range rows {
		used = append(used, make([]bool, max(0, len(row)-len(used)))...)
		for i, value := range row {
			used[i] = used[i] || value != ""
		}
	}
	if len(used)*len(rows) > MaxCells {
		return nil, tooManyCells()
	}
	for r, row := range rows {
		row = append(row, make([]string, len(used)-len(row))...)
		rows[r] = row[:0]
		for i, value := range row {
			if used[i] {
				rows[r] = append(rows[r], value)
			}
		}
	}
	t.Columns, t.Rows = rows[0], rows[1:]
	return t, nil
}
