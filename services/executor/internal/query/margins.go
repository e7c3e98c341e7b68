package query

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/table"
)

var (
	totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum|summe|gesamt(summe)?|totale|totaal|somme|suma|合計|合计|итого) ?:?$`)
	unitLabel  = regexp.MustCompile(`^[(\[]?[^\d]{1,8}[)\]]?$`)
	fenced     = regexp.MustCompile("(?s)^\\s*```\\w*\r?\n(.*\n)```\\s*$")
)

// withoutFence unwraps a table that was copied from a chat.
func withoutFence(data []byte) []byte {
	if inner := fenced.FindSubmatch(data); inner != nil {
		return inner[1]
	}
	return data
}

// trimMargins removes a row of units below the header and a row of totals at the end, which would spoil every
// aggregate. It returns notes on what it found.
func trimMargins(t *table.Table) (notes []string) {
	if len(t.Rows) > 2 && slices.ContainsFunc(t.Rows[len(t.Rows)-1], totalLabel.MatchString) {
		above, last := t.Rows[:len(t.Rows)-1], t.Rows[len(t.Rows)-1]
		if addsUp(above, last) {
			t.Rows, notes = above, append(notes, "had a last row of totals, which was left out")
		} else {
			notes = append(notes, "ends with a row that may hold totals: "+fault.Quote(strings.Join(last, ", ")))
		}
	}
	if len(t.Rows) < 3 {
		return notes
	}
	var units []string
	for c, text := range t.Rows[0] {
		if text == "" || isGap(text) {
			continue
		}
		if !unitLabel.MatchString(text) {
			return notes
		}
		if fits, _ := fit(t.Rows[1:], c, numberReaders()); !fits[0] && !fits[1] {
			return notes
		}
		units = append(units, fmt.Sprintf("%s in %s", fault.Quote(t.Columns[c]), text))
	}
	if len(units) > 0 && len(t.Columns) > 1 { // In a single column it is as likely a value.
		t.Rows, notes = t.Rows[1:], append(notes, "had a row of units, which was left out: "+strings.Join(units, ", "))
	}
	return notes
}

// addsUp reports whether some cell of last is the sum of its column, give or take the rounding of what a sheet shows.
func addsUp(rows [][]string, last []string) bool {
	for _, read := range numberReaders() {
		for c, text := range last {
			rest := asFloat(read(text))
			if rest == 0 {
				continue
			}
			tolerance := min(0.005*float64(len(rows)), math.Abs(rest)/1000)
			for _, row := range rows {
				if row[c] != "" {
					rest -= asFloat(read(row[c]))
				}
			}
			if math.Abs(rest) <= tolerance {
				return true
			}
		}
	}
	return false
}

func asFloat(number any) float64 {
	if whole, ok := number.(int64); ok {
		return float64(whole)
	}
	f, _ := number.(float64)
	return f
}
