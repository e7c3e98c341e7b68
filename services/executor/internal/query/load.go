package query

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/table"
)

const (
	sqliteMark   = "SQLite format 3\x00"
	sqliteHeader = 100
)

// File is an uploaded file.
type File struct {
	Name string
	Data []byte
}

// Spelling settles what a file's own values leave open. Either field may be empty.
type Spelling struct {
	// Decimal is "point" or "comma", and DateOrder "dmy" or "mdy".
	Decimal, DateOrder string
}

// Load makes a private database from one SQLite file, or from CSV and XLSX files.
func Load(ctx context.Context, files []File, spelling Spelling) (*Database, error) {
	var tables []*table.Table
	var names []string
	cells := 0
	for _, file := range files {
		if bytes.HasPrefix(file.Data, []byte(sqliteMark)) {
			if len(files) > 1 {
				return nil, fault.Invalid("INVALID_INPUT", "%s is a SQLite database, so it must be the only file", fault.Quote(file.Name))
			} else if len(file.Data) < sqliteHeader {
				return nil, fault.Invalid(docfile.Corrupt, "%s is cut short", fault.Quote(file.Name))
			}
			return private(file.Data, nil), nil
		}
		found, err := readTables(ctx, file.Data)
		if known, ok := errors.AsType[*fault.Error](err); ok {
			return nil, fault.Invalid(fault.Reason(known), "%s: %v", fault.Quote(file.Name), known)
		} else if err != nil {
			return nil, err
		}
		for _, t := range found {
			if cells += len(t.Rows) * len(t.Columns); cells > table.MaxCells || len(t.Columns) > mostColumns || len(tables) == mostTables {
				return nil, fault.Invalid(docfile.TooLarge, "the files may hold %d cells, in %d tables of up to %d columns", table.MaxCells, mostTables, mostColumns)
			}
			name := identifier(cmp.Or(t.Name, strings.TrimSuffix(file.Name, path.Ext(file.Name))))
			if strings.HasPrefix(strings.ToLower(name), "sqlite_") { // SQLite keeps these names.
				name = "_" + name
			}
			tables, names = append(tables, t), append(names, name)
		}
	}
	if len(tables) == 0 {
		return nil, fault.Invalid(docfile.NoText, "the files hold no table")
	}
	return build(ctx, tables, distinct(names, "table"), spelling)
}

func readTables(ctx context.Context, data []byte) ([]*table.Table, error) {
	switch {
	case bytes.HasPrefix(data, []byte("PK\x03\x04")) || docfile.IsCompound(data):
		return table.XLSX(ctx, data)
	case bytes.HasPrefix(data, []byte("%PDF-")):
		return nil, fault.Invalid(docfile.Unsupported, "it is a PDF, not a CSV, XLSX or SQLite file")
	}
	t, err := table.CSV(withoutFence(data))
	return []*table.Table{t}, err
}

// identifier makes names that look alike the same.
func identifier(name string) string {
	return norm.NFC.String(strings.Join(strings.Fields(strings.ReplaceAll(name, "\x00", " ")), " "))
}

func quoted(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func build(ctx context.Context, tables []*table.Table, names []string, spelling Spelling) (*Database, error) {
	db, err := newBuilder()
	if err != nil {
		return nil, err
	}
	defer db.close()
	var notes []string
	for i, t := range tables {
		for _, note := range trimMargins(t) {
			notes = append(notes, quoted(names[i])+" "+note+".")
		}
		columns, err := columnsOf(names[i], t, spelling)
		if err != nil {
			return nil, err
		}
		if err := db.fill(ctx, quoted(names[i]), columns, t.Rows); err != nil {
			return nil, err
		}
		if len(t.Title) > 0 {
			notes = append(notes, fmt.Sprintf("%s has the title %s.", quoted(names[i]), fault.Quote(strings.Join(t.Title, " / "))))
		}
		for _, c := range columns {
			if c.note != "" {
				notes = append(notes, fmt.Sprintf("%s.%s %s.", quoted(names[i]), quoted(c.name), c.note))
			}
		}
	}
	image, err := db.image()
	return private(image, notes), err
}
