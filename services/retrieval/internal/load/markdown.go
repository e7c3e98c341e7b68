package load

import (
	"context"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/headrace-dev/headrace/internal/table"
)

// markdownTitle is the title in the front matter, or else a heading that opens the text.
func markdownTitle(text string) string {
	if rest, ok := strings.CutPrefix(text, "---\n"); ok {
		if matter, body, closed := strings.Cut(rest, "\n---\n"); closed && len(matter) < 16<<10 {
			var fields struct{ Title string }
			if yaml.Unmarshal([]byte(matter), &fields) == nil && fields.Title != "" {
				return fields.Title
			}
			text = body
		}
	}
	first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if title, ok := strings.CutPrefix(first, "# "); ok {
		return title
	}
	return ""
}

// tableBlock is the characters after which a table repeats its header, so
// that a chunk of the default size says what its columns mean.
const tableBlock = 800

// writeTable stops early once out has more than maxText bytes.
func writeTable(out *strings.Builder, columns []string, rows [][]string) {
	line := appendRow(nil, columns)
	header := string(line) + strings.Repeat("| - ", len(columns)) + "|\n"
	out.WriteString(header)
	width, body := utf8.RuneCountInString(header), 0
	for _, row := range rows {
		if out.Len() > maxText {
			return
		}
		line = appendRow(line[:0], row)
		length := utf8.RuneCount(line)
		if body >= width && width+body+length > tableBlock {
			out.WriteString("\n")
			out.WriteString(header)
			body = 0
		}
		out.Write(line)
		body += length
	}
	out.WriteString("\n")
}

func appendRow(line []byte, cells []string) []byte {
	for _, cell := range cells {
		if len(line) > maxText { // Cells may share one long string.
			break
		}
		line = append(line, "| "...)
		start := len(line)
		for word := range strings.FieldsSeq(cell) {
			line = append(append(line, strings.ReplaceAll(word, "|", `\|`)...), ' ')
		}
		if len(line) == start {
			line = append(line, ' ')
		}
	}
	return append(line, "|\n"...)
}

func readCSV(data []byte) (*Document, error) {
	t, err := table.CSV(data)
	if err != nil {
		return nil, err
	}
	return fromTables(t)
}

func readXLSX(ctx context.Context, data []byte) (*Document, error) {
	tables, err := table.XLSX(ctx, data)
	if err != nil {
		return nil, err
	}
	return fromTables(tables...)
}

func fromTables(tables ...*table.Table) (*Document, error) {
	var out strings.Builder
	for _, t := range tables {
		if t.Name != "" {
			out.WriteString("## " + t.Name + "\n\n")
		}
		for _, line := range t.Title {
			out.WriteString(line + "\n\n")
		}
		if writeTable(&out, t.Columns, t.Rows); out.Len() > maxText {
			return nil, tooMuchText()
		}
	}
	return &Document{Text: strings.TrimSpace(out.String())}, nil
}
