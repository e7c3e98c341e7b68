package store

import (
	"bufio"
	"io"
	"net/http"
	"path"
	"strings"
)

const sniffedBytes = 512

// mediaTypes holds what cannot be told from a file's first bytes. The host's own table would differ between replicas.
var mediaTypes = map[string]string{
	".csv": "text/csv", ".tsv": "text/tab-separated-values", ".md": "text/markdown", ".html": "text/html", ".svg": "image/svg+xml",
	".json": "application/json", ".jsonl": "application/x-ndjson", ".yaml": "application/yaml", ".yml": "application/yaml",
	".docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
	".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
	".pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
}

// guessMediaType returns a file's type, and a reader of all its content.
func guessMediaType(name string, content io.Reader) (string, io.Reader) {
	if known := mediaTypes[strings.ToLower(path.Ext(name))]; known != "" {
		return known, content
	}
	buffered := bufio.NewReader(content)
	head, _ := buffered.Peek(sniffedBytes) // An error comes again when the content is read.
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return mediaType, buffered
}
