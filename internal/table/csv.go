package table

import (
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

// CSV reads a file whose values are separated by commas, semicolons, tabs or
// bars, or by what a first line such as "sep=;" names.
func CSV(data []byte) (*Table, error) {
	text, err := docfile.Text(data)
	if err != nil {
		return nil, err
	}
	if !strings.Contains(text, "\r\n") {
		text = docfile.UnixLines(text)
	}
	text, comma, err := delimiter(text)
	if err != nil {
		return nil, err
	}
	if strings.Count(text, string(comma))+strings.Count(text, "\n") > MaxCells {
		return nil, tooManyCells()
	}
	rows, lines, err := records(text, comma, false, MaxCells)
	if errors.Is(err, csv.ErrBareQuote) { // as in: 5" pipe
		rows, lines, err = records(text, comma, true, MaxCells)
	}
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, fault.Invalid(docfile.Corrupt, `line %d: a quoted value does not end at its closing quote; write a quote inside a value as ""`, bad.StartLine)
	}
	if err != nil {
		return nil, fault.Invalid(docfile.Corrupt, "line 1: %q cannot separate values", comma)
	}
	if len(rows) == 0 || strings.Trim(text, ",;| \t\r\n") == "" {
		return nil, fault.Invalid(docfile.NoText, "the table is empty")
	}
	header := findHeader(rows)
	for i, width := header+1, len(rows[header]); i < len(rows); i++ {
		if len(rows[i]) > width && filled(rows[i][width:]) > 0 {
			return nil, fault.Invalid(docfile.Ambiguous, "line %d has %d values and the header on line %d has %d; put quotes around a value that contains %q",
				lines[i], len(rows[i]), lines[header], width, comma)
		}
	}
	t, err := shape(rows, header)
	if err == nil {
		t.Delimiter = comma
	}
	return t, err
}

// records returns up to limit rows that are not empty, and the line of each.
func records(text string, comma rune, lazy bool, limit int) (rows [][]string, lines []int, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.LazyQuotes, reader.FieldsPerRecord, reader.TrimLeadingSpace = comma, lazy, -1, comma > ' '
	most := min(limit, strings.Count(text, "\n")+1, 1<<20) // The lines may be blank.
	rows, lines = make([][]string, 0, most), make([]int, 0, most)
	for len(rows) < limit {
		start := reader.InputOffset()
		row, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, nil, err
		}
		if restoreLineEnds(row, text[start:reader.InputOffset()]); trim(row) {
			line, _ := reader.FieldPos(0)
			rows, lines = append(rows, row), append(lines, line)
		}
	}
	return rows, lines, nil
}

// restoreLineEnds gives values back the "\r\n" that the reader made "\n".
func restoreLineEnds(row []string, source string) {
	source = strings.Trim(source, "\r\n")
	if !strings.Contains(source, "\r\n") {
		return
	}
	for i, value := range row {
		lines := strings.Split(value, "\n")
		for j := range lines[1:] {
			var line string
			if line, source, _ = strings.Cut(source, "\n"); strings.HasSuffix(line, "\r") {
				lines[j] += "\r"
			}
		}
		row[i] = strings.Join(lines, "\n")
	}
}

var declaration = regexp.MustCompile(`^"?(?i:sep)=([^\r\n])"?[,;\t \r]*(?m:$)`)

// oneColumn is a delimiter that no file uses.
const oneColumn = '\x1f'

// delimiter returns the character that gives the most rows of one width, and the text without its "sep=".
func delimiter(text string) (string, rune, error) {
	if found := declaration.FindStringSubmatch(text); found != nil {
		return text[len(found[0]):], []rune(found[1])[0], nil
	}
	best, rival, most := oneColumn, rune(0), 0
	for _, comma := range "\t,;|" {
		rows, _, _ := records(fault.Clip(text, 1<<20), comma, true, sampleRows) // Lazy quotes never fail.
		switch score := regularity(rows); {
		case score > most:
			best, rival, most = comma, 0, score
		case score == most && score > 0 && best != '\t':
			rival = comma
		}
	}
	if rival != 0 {
		return "", 0, fault.Invalid(docfile.Ambiguous, "both %q and %q could separate the values; add a first line such as sep=%c", best, rival, rival)
	}
	return text, best, nil
}

// regularity ranks a reading by the rows that share a width, and then by that width. It is 0 for a single column.
func regularity(rows [][]string) int {
	count, first, width := map[int]int{}, -1, 0
	for i, row := range rows {
		if len(row) == 1 {
			continue
		}
		if first < 0 {
			first = i
		}
		if count[len(row)]++; count[len(row)] >= count[width] {
			width = len(row)
		}
	}
	// Below a first line without the delimiter, it must be the rule to count: it may be punctuation.
	if first < 0 || first > 0 && (count[width] < 2 || 2*count[width] <= len(rows)-first) {
		return 0
	}
	return count[width]<<20 + width
}
