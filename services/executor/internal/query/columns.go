package query

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/table"
)

// gaps are what people type for "no value". They stay as typed, and do not make a column of numbers one of text.
var gaps = strings.Fields("na n/a n.a. #n/a nan null none - -- – — ? #div/0! #value! #ref!")

// The day numbers of 1954 and 2064 in a spreadsheet.
const firstSerial, lastSerial = 20_000, 60_000

var dateName = regexp.MustCompile(`(?i)dat[eu]|day|time|fecha|_(at|on)$`)

// reader returns what a cell stands for under one convention: an int64, a float64 or a date's text. It returns nil if the cell does not fit.
type reader func(text string) any

// column is how one column of a table is stored.
type column struct {
	name, kind, note string
	// read is nil for text.
	read reader
}

func (c column) value(text string) any {
	if text == "" {
		return nil
	}
	if c.read != nil {
		if v := c.read(text); v != nil {
			return v
		}
	}
	return text
}

// convention is a pair of ways to write the same thing, and the field that chooses between them.
type convention struct {
	field   string
	names   [2]string
	readers func() [2]reader
}

var (
	decimals = convention{"decimal_separator", [2]string{"point", "comma"}, numberReaders}
	dates    = convention{"date_order", [2]string{"dmy", "mdy"}, dateReaders}
)

// fit says which of two readers take every cell of a column, and the first row on which they differ, or -1.
func fit(rows [][]string, c int, readers [2]reader) (fits [2]bool, differs int) {
	fits, differs = [2]bool{true, true}, -1
	seen := false
	for r, row := range rows {
		if row[c] == "" || isGap(row[c]) {
			continue
		}
		var read [2]any
		for i := range readers {
			if fits[i] {
				read[i] = readers[i](row[c])
				fits[i] = read[i] != nil
			}
		}
		if seen = true; !fits[0] && !fits[1] {
			break
		} else if differs < 0 && read[0] != read[1] {
			differs = r
		}
	}
	return [2]bool{fits[0] && seen, fits[1] && seen}, differs
}

func isGap(text string) bool {
	return len(text) < 8 && !strings.ContainsAny(text[:min(1, len(text))], "0123456789") && slices.Contains(gaps, strings.ToLower(text))
}

// columnsOf types a column as numbers or dates only if all its cells are.
func columnsOf(name string, t *table.Table, spelling Spelling) ([]column, error) {
	names := make([]string, len(t.Columns))
	for i, typed := range t.Columns {
		names[i] = identifier(typed)
	}
	columns := make([]column, len(names))
	for i, name := range distinct(names, "column") {
		columns[i] = column{name: name, kind: "TEXT"}
	}
	// A sheet's numbers have points. So does a lone 1.234, except in a file with semicolons.
	usualDecimal := func(text string) bool { return t.Delimiter == 0 || t.Delimiter != ';' && !strings.Contains(text, ",") }
	// Dates with dots have the day first.
	usualDate := func(text string) bool { return strings.Count(text, ".") >= 2 }
	if err := cmp.Or(decimals.apply(name, t, columns, spelling.Decimal, usualDecimal), dates.apply(name, t, columns, spelling.DateOrder, usualDate)); err != nil {
		return nil, err
	}
	for i := range columns {
		columns[i].settle(t.Rows, i)
	}
	return columns, nil
}

// apply gives a reader to each column that fits one. Where both fit and differ, the author's choice decides, or else
// the table's other columns, or else the first reader if usual says so.
func (v convention) apply(name string, t *table.Table, columns []column, chosen string, usual func(text string) bool) error {
	var shown [2]bool
	open := make([]int, len(columns))
	for c := range columns {
		if open[c] = -1; columns[c].read != nil {
			continue
		}
		readers := v.readers()
		switch fits, differs := fit(t.Rows, c, readers); {
		case fits[0] && fits[1]:
			columns[c].read, open[c] = readers[0], differs
		case fits[0] || fits[1]:
			only := slices.Index(fits[:], true)
			columns[c].read, shown[only] = readers[only], true
		}
	}
	choice := slices.Index(v.names[:], chosen)
	if choice < 0 && shown[0] != shown[1] {
		choice = slices.Index(shown[:], true)
	}
	for c, r := range open {
		if r < 0 {
			continue
		}
		if readers, text := v.readers(), t.Rows[r][c]; choice >= 0 {
			columns[c].read = readers[choice]
		} else if !usual(text) {
			return fault.Invalid(docfile.Ambiguous, "table %s, column %s, row %d below the header: %s could be %v or %v; set %s to %s or %s",
				fault.Quote(name), fault.Quote(columns[c].name), r+1, fault.Quote(text), readers[0](text), readers[1](text), v.field, v.names[0], v.names[1])
		}
	}
	return nil
}

// settle chooses the column's type, and notes what a query must know.
func (c *column) settle(rows [][]string, index int) {
	if c.read == nil {
		c.note = strayText(rows, index)
		return
	}
	var gap, unit string
	c.kind = "INTEGER"
	for _, row := range rows {
		switch v := c.read(row[index]).(type) {
		case nil:
			gap = cmp.Or(gap, row[index])
		case string:
			c.kind = "TEXT"
		default:
			if _, fractional := v.(float64); fractional {
				c.kind = "REAL"
			}
			_, own := splitUnit(row[index])
			if unit = cmp.Or(unit, own); own != "" && own != unit {
				c.kind, c.read, c.note = "TEXT", nil, fmt.Sprintf("is text, since it mixes %s and %s", unit, own)
				return
			}
		}
	}
	var notes []string
	if unit != "" {
		notes = append(notes, "is in "+unit)
	}
	if c.kind != "TEXT" && dateName.MatchString(c.name) && !slices.ContainsFunc(rows, func(row []string) bool {
		n := c.read(row[index])
		return n != nil && (asFloat(n) < firstSerial || asFloat(n) > lastSerial)
	}) {
		notes = append(notes, "may hold a spreadsheet's day numbers, which date(x + 2415018.5) makes dates")
	}
	if gap != "" {
		notes = append(notes, fmt.Sprintf("also holds text such as '%s', which comparisons and aggregates must leave out", gap))
	}
	c.note = strings.Join(notes, ", and ")
}

// strayText warns of a column that is text although most of it looks like numbers, since text compares differently.
func strayText(rows [][]string, index int) string {
	readers, numbers, others, stray := numberReaders(), 0, 0, ""
	for _, row := range rows {
		switch text := row[index]; {
		case text == "":
		case readers[0](text) != nil || readers[1](text) != nil:
			numbers++
		default:
			if others, stray = others+1, cmp.Or(stray, text); 2*others >= len(rows) {
				return ""
			}
		}
	}
	if numbers <= others {
		return ""
	}
	if stray == "" {
		return "is text, since it mixes decimal points and decimal commas"
	}
	return "is text, since not all its values are numbers, such as " + fault.Quote(stray)
}
