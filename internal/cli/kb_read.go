package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/docfile"
)

type sendSource = func(*retrievalv1.Source) error

// read sends each file. It records those that cannot be read, and fails only if send does.
func (r *documentReader) read(files []localFile, send sendSource) error {
	done := map[string]bool{}
	for _, file := range files {
		absolute, _ := filepath.Abs(file.path)
		if done[absolute] {
			continue
		}
		done[absolute] = true
		if info, err := os.Stat(file.path); err == nil && info.Size() > int64(r.platform.Limits.FileBytes) {
			r.failFile(file.id, docfile.TooLarge, fmt.Errorf("the file is too large: the limit is %s (--max-file-bytes)", byteSize(r.platform.Limits.FileBytes)))
			continue
		}
		data, err := os.ReadFile(file.path)
		if err != nil {
			r.failFile(file.id, reasonUnreadable, err)
			continue
		}
		if text, ok := documentLines(file.id, data); ok {
			err = r.sendLines(file, text, send)
		} else if r.claim(file.id, file.path) {
			err = sendPieces(&retrievalv1.Source{Id: file.id, Filename: file.id, MetadataJson: r.metadataOf(file, nil)}, data, send)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func sendPieces(source *retrievalv1.Source, data []byte, send sendSource) error {
	for ; ; source = (&retrievalv1.Source{}) {
		n := min(len(data), pieceBytes)
		source.Data, source.More, data = data[:n], n < len(data), data[n:]
		if err := send(source); err != nil || len(data) == 0 {
			return err
		}
	}
}

// claim keeps two documents of one ingest from replacing each other.
func (r *documentReader) claim(id, place string) bool {
	if first := r.seen[id]; first != "" {
		r.fail(id, "DUPLICATE_ID", fmt.Sprintf("%s has the same id as %s", place, first))
		return false
	}
	r.seen[id] = place
	return true
}

func (r *documentReader) metadataOf(file localFile, own fields) string {
	all := fields{pathKey: jsonText(file.id)}
	maps.Copy(all, r.metadata)
	maps.Copy(all, own)
	return all.encode()
}

// documentLine is a line of a JSON Lines file.
type documentLine struct {
	ID       json.RawMessage `json:"id"`
	OtherID  json.RawMessage `json:"_id"`
	Text     *string         `json:"text"`
	Title    string          `json:"title"`
	Metadata fields          `json:"metadata"`
}

// documentLines returns the text of a JSON Lines file in which some line has a text. Any other is one document.
func documentLines(name string, data []byte) (string, bool) {
	if !slices.Contains([]string{".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(name))) {
		return "", false
	}
	text, _ := docfile.Text(data) // The service names the cause.
	text = docfile.UnixLines(text)
	var records []json.RawMessage
	if strings.HasPrefix(strings.TrimSpace(text), "[") && json.Unmarshal([]byte(text), &records) == nil { // saved as one array
		var lines strings.Builder
		for _, record := range records {
			lines.WriteString(strings.ReplaceAll(string(record), "\n", " ") + "\n")
		}
		text = lines.String()
	}
	for line := range strings.Lines(text) {
		var has struct{ Text *string }
		if json.Unmarshal([]byte(line), &has) == nil && has.Text != nil {
			return text, true
		}
	}
	return "", false
}

func (r *documentReader) sendLines(file localFile, text string, send sendSource) error {
	number := 0
	for line := range strings.Lines(text) {
		if number++; strings.TrimSpace(line) == "" {
			continue
		}
		place := fmt.Sprintf("%s:%d", file.id, number)
		document, id, err := parseLine(line)
		if err == nil && len(line) > r.platform.Limits.RequestBytes-2*pieceBytes && len(line) > pieceBytes {
			err = errors.New("the line is too long for one request (--max-request-bytes); put its text in a file")
		}
		if err != nil {
			if !slices.Contains(r.unread, file.id) {
				r.unread = append(r.unread, file.id)
			}
			r.fail(place, docfile.Corrupt, err.Error())
			continue
		}
		if id = cmp.Or(id, place); !r.claim(id, place) {
			continue
		}
		if err := send(&retrievalv1.Source{Id: id, Title: document.Title, Text: *document.Text, MetadataJson: r.metadataOf(file, document.Metadata)}); err != nil {
			return err
		}
	}
	return nil
}

func parseLine(line string) (document documentLine, id string, err error) {
	err = json.Unmarshal([]byte(line), &document)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType || err == nil && document.Text == nil {
		return document, "", errors.New(`the line must be an object with a string as "text"; "title" may be a string, and "metadata" an object`)
	}
	if err != nil {
		return document, "", fmt.Errorf("the line is not valid JSON: %w", err)
	}
	raw := document.ID
	if raw == nil {
		raw = document.OtherID
	}
	var number json.Number
	switch {
	case raw == nil, json.Unmarshal(raw, &id) == nil:
	case json.Unmarshal(raw, &number) == nil:
		id = number.String()
	default:
		err = errors.New("the id must be a string or a number")
	}
	return document, id, err
}
