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
	header := tableRow(columns) + strings.Repeat("| - ", len(columns)) + "|\n"
	out.WriteString(header)
	width, body := utf8.RuneCountInString(header), 0
	for _, row := range rows {
		if out.Len() > maxText {
			return
		}
		line := tableRow(row)
		length := utf8.RuneCountInString(line)
		if body >= width && width+body+length > tableBlock {
			out.WriteString("\n" + header)
			body = 0
		}
		out.WriteString(line)
		body += length
	}
	out.WriteString("\n")
}

func tableRow(cells []string) string {
	var line strings.Builder
	for _, cell := range cells {
		if line.Len() <= maxText { // Cells may share one long string.
			line.WriteString("| " + strings.ReplaceAll(oneLine(cell), "|", `\|`) + " ")
		}
	}
	return line.String() + "|\n"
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
