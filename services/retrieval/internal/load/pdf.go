package load

import (
	"errors"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/headrace-dev/headrace/internal/docfile"
	"github.com/headrace-dev/headrace/internal/fault"
)

func readPDF(reader pdfium.Pdfium, data []byte) (*Document, error) {
	file, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return nil, docfile.Locked()
	}
	if err != nil {
		return nil, corruptPDF()
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file.Document})
	if err != nil {
		return nil, corruptPDF()
	}
	if count.PageCount > maxPages {
		return nil, fault.Invalid(docfile.TooLarge, "the file is too large: it has more than %d pages; divide it", maxPages)
	}
	doc := &Document{}
	if title, err := reader.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: file.Document, Tag: "Title"}); err == nil {
		doc.Title = strings.Map(printable, title.Value)
	}
	var out strings.Builder
	for i := range count.PageCount {
		page, err := reader.GetPageText(&requests.GetPageText{Page: requests.Page{ByIndex: &requests.PageByIndex{Document: file.Document, Index: i}}})
		if err != nil {
			return nil, fault.Invalid(docfile.Corrupt, "page %d is corrupt, or needs more than %d MiB to read", i+1, pdfMemory>>20)
		}
		text := strings.TrimSpace(strings.Map(printable, page.Text))
		if text == "" {
			continue
		}
		if out.Len() > 0 {
			out.WriteString("\n\n")
		}
		doc.Pages = append(doc.Pages, Page{Number: i + 1, Start: out.Len(), End: out.Len() + len(text)})
		if out.WriteString(text); out.Len() > maxText {
			return nil, tooMuchText()
		}
	}
	doc.Text = out.String()
	return doc, nil
}

// printable drops control characters, and the marks that stand for a hyphen at the end of a line.
func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\uFFFE' || r == '\u00AD' {
		return -1
	}
	return r
}

func corruptPDF() error {
	return fault.Invalid(docfile.Corrupt, "the file is corrupt or cut short, or is not a PDF")
}
