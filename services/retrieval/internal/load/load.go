// Package load turns a file into text. Structure is kept as Markdown, which the splitter understands.
package load

import (
	"context"
	"errors"
	"runtime"
	"strings"
	"time"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

const (
	maxFile  = 200 << 20
	maxText  = 64 << 20
	maxPages = 10_000
	maxTime  = 2 * time.Minute
)

// Document is the content of one file.
type Document struct {
	// Text is valid UTF-8 and never blank.
	Text string
	// Title is empty if the file gives none.
	Title string
	// Pages is set for PDFs only, in order. Pages without text are left out.
	Pages []Page
}

// Page says that Text[Start:End] is on the page with this number, counted from 1.
type Page struct{ Number, Start, End int }

// Loader is safe for concurrent use. It holds nothing while idle, so it needs no closing.
type Loader struct {
	// turns bounds the files being read, and with them the memory.
	turns chan struct{}
	pdf   pdfEngine
}

// New does no work.
func New() *Loader {
	return &Loader{turns: make(chan struct{}, min(max(runtime.GOMAXPROCS(0), 2), 4))}
}

// Extract reads a file; name and mediaType may be empty. An error is the
// context's, or a fault with a reason of package docfile whose message starts with the name.
func (l *Loader) Extract(ctx context.Context, name, mediaType string, data []byte) (*Document, error) {
	doc, err := l.extract(ctx, name, mediaType, data)
	if cause, ok := errors.AsType[*fault.Error](err); ok && name != "" {
		return nil, fault.New(cause.Code, cause.Reason, "%s: %s", fault.Clip(name, 300), cause.Message)
	}
	return doc, err
}

func (l *Loader) extract(ctx context.Context, name, mediaType string, data []byte) (*Document, error) {
	if len(data) == 0 {
		return nil, fault.Invalid(docfile.NoText, "the file is empty")
	}
	if len(data) > maxFile {
		return nil, tooLarge("it has", maxFile)
	}
	select {
	case l.turns <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime,
		fault.Invalid(docfile.TooLarge, "the file is too large or complex to read in %v; divide it", maxTime))
	defer cancel()

	// Not every parser can be interrupted. One that runs on keeps its turn, but not its caller.
	var doc *Document
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if recover() != nil {
				err = fault.Invalid(docfile.Corrupt, "the file is corrupt: its structure could not be read")
			}
			<-l.turns
			done <- err
		}()
		doc, err = l.read(ctx, name, mediaType, data)
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, err
		}
	}
	switch {
	case len(doc.Text) > maxText:
		return nil, tooMuchText()
	case strings.TrimSpace(doc.Text) == "":
		return nil, fault.Invalid(docfile.NoText, "the file has no text; if it is a scan or holds only images, run OCR on it first")
	}
	doc.Title = fault.Clip(oneLine(strings.ToValidUTF8(doc.Title, "")), 300)
	return doc, nil
}

func tooLarge(what string, limit int) error {
	return fault.Invalid(docfile.TooLarge, "the file is too large: %s more than %d MiB; divide it", what, limit>>20)
}

func tooMuchText() error { return tooLarge("its text is", maxText) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
