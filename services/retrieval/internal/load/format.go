package load

import (
	"bytes"
	"context"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const officeType = "application/vnd.openxmlformats-officedocument."

var (
	byExtension = map[string]string{
		".txt": "text", ".md": "markdown", ".markdown": "markdown", ".mdx": "markdown", ".html": "html", ".htm": "html", ".xhtml": "html",
		".csv": "csv", ".tsv": "csv", ".json": "json", ".jsonl": "json", ".ndjson": "json",
		".pdf": "pdf", ".docx": "office", ".xlsx": "office", ".xlsm": "office", ".rtf": "other",
	}
	byMediaType = map[string]string{
		"text/markdown": "markdown", "text/html": "html", "application/xhtml+xml": "html",
		"text/csv": "csv", "text/tab-separated-values": "csv",
		"application/json": "json", "application/jsonl": "json", "application/x-ndjson": "json",
		"application/pdf": "pdf", officeType + "wordprocessingml.document": "office", officeType + "spreadsheetml.sheet": "office",
	}
)

// format trusts a file's first bytes, then its extension, then its media type.
func format(name, mediaType string, data []byte) string {
	mediaType, _, _ = mime.ParseMediaType(mediaType)
	sniffed, _, _ := strings.Cut(http.DetectContentType(data), ";")
	extension := strings.ToLower(path.Ext(name))
	switch {
	case sniffed == "application/pdf":
		return "pdf"
	case sniffed == "application/zip", docfile.IsCompound(data):
		return "office"
	case byExtension[extension] != "":
		return byExtension[extension]
	case byMediaType[mediaType] != "":
		return byMediaType[mediaType]
	case sniffed == "text/html" && mediaType != "text/plain":
		return "html"
	case sniffed == "application/octet-stream", bytes.IndexByte(data, 0) >= 0 && sniffed != "text/plain":
		return "other"
	}
	return "text"
}

func (l *Loader) read(ctx context.Context, name, mediaType string, data []byte) (*Document, error) {
	kind := format(name, mediaType, data)
	if (kind == "text" || kind == "markdown" || kind == "csv") && surelyTooLong(data) {
		return nil, tooMuchText()
	}
	switch kind {
	case "other":
		return nil, unsupported()
	case "pdf":
		return l.pdf.read(ctx, data)
	case "office":
		return readOffice(ctx, data)
	case "html":
		return readHTML(data, mediaType)
	case "csv":
		return readCSV(data)
	}
	text, err := docfile.Text(data)
	switch text = docfile.UnixLines(text); {
	case err != nil:
		return nil, err
	case kind == "json":
		return readJSON(text)
	case kind == "markdown":
		return &Document{Text: text, Title: markdownTitle(text)}, nil
	}
	return &Document{Text: text}, nil
}

// surelyTooLong counts only bytes that no decoding or layout drops, so that such a file is refused before it is copied.
func surelyTooLong(data []byte) bool {
	kept := 0
	for i := 0; len(data) > maxText && i < len(data); i++ {
		if b := data[i]; b >= '0' && b != ';' && b != '|' {
			kept++
		}
	}
	return kept > maxText
}

func readOffice(ctx context.Context, data []byte) (*Document, error) {
	archive, err := docfile.Office(data)
	if err != nil {
		return nil, err
	}
	// Word on the web names the main part document2.xml.
	if parts, _ := fs.Glob(archive, "word/document*.xml"); len(parts) > 0 {
		return readDOCX(ctx, archive, parts[0])
	}
	if _, err := fs.Stat(archive, "xl/workbook.xml"); err == nil {
		return readXLSX(ctx, data)
	}
	return nil, unsupported()
}

func unsupported() error {
	return fault.Invalid(docfile.Unsupported, "the format is not supported; use text, Markdown, HTML, PDF, DOCX, XLSX, CSV, JSON or JSON Lines")
}
