package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"google.golang.org/grpc"

	retrievalv1 "github.com/headrace-dev/headrace/gen/headrace/retrieval/v1"
	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
	"github.com/headrace-dev/headrace/internal/split"
	"github.com/headrace-dev/headrace/internal/value"
	"github.com/headrace-dev/headrace/services/retrieval/internal/load"
	"github.com/headrace-dev/headrace/services/retrieval/internal/store"
	"github.com/headrace-dev/headrace/services/retrieval/internal/vectors"
)

// The limits on what is repeated with each chunk, in bytes.
const (
	longestID       = 1024
	longestTitle    = 1024
	longestMetadata = 64 << 10
)

// mostChunks bounds a document, which is held in memory and committed whole.
const mostChunks = 500_000

// object reads metadata or a filter. Absent and null are empty.
func (s *Server) object(field, text string) (*value.Object, error) {
	if len(text) > longestMetadata {
		return nil, fault.Invalid(reasonInvalid, "%s: larger than the limit of %d bytes", field, longestMetadata)
	}
	parsed, err := s.Limits.Values().Parse([]byte(cmp.Or(text, "null")))
	object, ok := parsed.(*value.Object)
	switch {
	case err != nil:
		return nil, fault.Invalid(reasonInvalid, "%s: %v", field, err)
	case !ok && parsed != nil:
		return nil, fault.Invalid(reasonInvalid, `%s: must be an object, such as {"team": "parts"}; its type is %s`, field, value.TypeName(parsed))
	case object.Len() >= vectors.MostTags: // One is left for the page.
		return nil, fault.Invalid(reasonInvalid, "%s: has more than %d keys", field, vectors.MostTags-1)
	}
	return object, nil
}

func (s *Server) tooLarge(name string) error {
	return fault.Invalid(docfile.TooLarge, "%s: the file is larger than the limit of %d bytes (--max-file-bytes)", name, s.Limits.FileBytes)
}

func idOf(source *retrievalv1.Source) string {
	if id := cmp.Or(source.GetId(), source.GetFilename()); id != "" {
		return id
	}
	digest := sha256.Sum256([]byte(source.GetText()))
	return hex.EncodeToString(digest[:8])
}

// describe checks a source, and returns its document without chunks.
func (in *ingest) describe(source *retrievalv1.Source) (*store.Document, error) {
	d := &store.Document{ID: idOf(source), Title: source.GetTitle()}
	switch isFile := source.GetFilename() != ""; {
	case len(d.ID) > longestID || strings.ContainsRune(d.ID, 0):
		return nil, fault.Invalid(reasonInvalid, "id: must have at most %d bytes, and no NUL character", longestID)
	case isFile && source.GetText() != "":
		return nil, fault.Invalid(reasonInvalid, "give text, or filename with data, but not both")
	case len(source.GetPages()) > 0 && (isFile || source.GetText() != "" || source.GetId() == ""):
		return nil, fault.Invalid(reasonInvalid, "pages: need an id, and stand in place of text or a file")
	case !isFile && in.file.size > 0:
		return nil, fault.Invalid(reasonInvalid, "data: needs a filename")
	case in.file.size > in.Limits.FileBytes:
		return nil, in.tooLarge(source.GetFilename())
	}
	metadata, err := in.object("metadata", source.GetMetadataJson())
	if metadata.Len() > 0 {
		d.Metadata = string(value.JSON(metadata))
	}
	digest := sha256.New()
	_, _ = fmt.Fprintf(digest, "%d %d %q %q %q %q %q\n%s", in.chunking.Size, in.chunking.Overlap, in.model,
		d.Title, d.Metadata, source.GetFilename(), source.GetMediaType(), source.GetText())
	digest.Write(source.GetData())
	for _, page := range source.GetPages() {
		_, _ = fmt.Fprintf(digest, "%d %q\n", page.GetNumber(), page.GetText())
	}
	d.Digest = hex.EncodeToString(digest.Sum(nil))
	return d, err
}

// cut gives a document its chunks. None crosses a page's edge, so that each cites one page.
func (in *ingest) cut(ctx context.Context, source *retrievalv1.Source, d *store.Document) (err error) {
	content := &load.Document{Text: source.GetText()}
	if source.GetFilename() != "" {
		if content, err = in.Loader.Extract(ctx, source.GetFilename(), source.GetMediaType(), source.GetData()); err != nil {
			return err
		}
	}
	d.Title = fault.Clip(storable(cmp.Or(d.Title, content.Title)), longestTitle)
	pages := pagesOf(content)
	for _, page := range source.GetPages() {
		pages = append(pages, pageOf(int(page.GetNumber()), page.GetText()))
	}
	for _, page := range pages {
		options := in.chunking
		options.Room = new(mostChunks - len(d.Chunks))
		chunks, err := split.Text(storable(page.GetText()), options)
		if errors.Is(err, split.ErrTooMany) {
			return fault.Invalid(docfile.TooLarge, "the document has more than %d chunks; divide it, or use a larger chunk_size", mostChunks)
		} else if err != nil {
			return err
		}
		for _, chunk := range chunks {
			d.Chunks = append(d.Chunks, store.Chunk{Text: chunk.Text, Metadata: page.GetMetadataJson()})
		}
	}
	if len(d.Chunks) == 0 {
		return fault.Invalid(docfile.NoText, "the document has no text")
	}
	return nil
}

// storable replaces NUL, which PostgreSQL refuses.
func storable(text string) string { return strings.ReplaceAll(text, "\x00", " ") }

func pagesOf(content *load.Document) (pages []*retrievalv1.Chunk) {
	if len(content.Pages) == 0 {
		return []*retrievalv1.Chunk{{Text: content.Text}}
	}
	for _, page := range content.Pages {
		pages = append(pages, pageOf(page.Number, content.Text[page.Start:page.End]))
	}
	return pages
}

func pageOf(number int, text string) *retrievalv1.Chunk {
	return &retrievalv1.Chunk{Text: text, MetadataJson: fmt.Sprintf(`{"page":%d}`, number)}
}

// pieces collects a file whose size is not known, without the copies that a growing slice makes.
type pieces struct {
	kept [][]byte
	size int
}

// add only counts once the file is larger than limit.
func (p *pieces) add(piece []byte, limit int) {
	if p.size += len(piece); p.size > limit {
		p.kept = nil
	} else if len(piece) > 0 {
		p.kept = append(p.kept, piece)
	}
}

// join gives the pieces up.
func (p *pieces) join() []byte {
	defer func() { p.kept = nil }()
	return slices.Concat(p.kept...)
}

// Extract implements RetrievalService.
func (s *Server) Extract(stream grpc.ClientStreamingServer[retrievalv1.ExtractRequest, retrievalv1.ExtractResponse]) error {
	var name, mediaType string
	var file pieces
	for first := true; ; first = false {
		req, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if first {
			name, mediaType = req.GetFilename(), req.GetMediaType()
		}
		if file.add(req.GetData(), s.Limits.FileBytes); file.size > s.Limits.FileBytes {
			return s.tooLarge(name)
		}
	}
	content, err := s.Loader.Extract(stream.Context(), name, mediaType, file.join())
	if err != nil {
		return err
	}
	return stream.SendAndClose(&retrievalv1.ExtractResponse{
		Text: content.Text, Title: content.Title, Pages: pagesOf(content), MetadataJson: string(value.JSON(value.NewObject(1).Set("filename", name))),
	})
}
